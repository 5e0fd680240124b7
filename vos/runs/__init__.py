"""Running videos into a run folder."""
