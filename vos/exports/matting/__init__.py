"""Soft edges for masks, from the full-size frames."""
