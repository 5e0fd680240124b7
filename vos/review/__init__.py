"""The local page on which a run is looked at, fixed and exported."""
