"""Following an object from a seed."""
