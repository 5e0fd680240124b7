"""Finding the object: flow, instances, pseudo ground truth, and masks and prompts that are given."""
