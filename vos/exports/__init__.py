"""What is made from the masks of a finished run, one module a format."""
