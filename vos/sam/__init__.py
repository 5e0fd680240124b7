"""SAM 2.1 at any input size, computed from the weights in transformers' modules."""
