"""Frames and masks on disk."""
