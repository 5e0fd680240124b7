"""Correcting a finished run in place, and adding to it."""
