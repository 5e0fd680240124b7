"""Finding the object: proposals, their scores and selection, and masks and prompts that are given."""
