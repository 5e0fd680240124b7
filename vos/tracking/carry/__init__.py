"""Carrying masks to the frames that SAM skips, for a small part of the cost of its pass."""
