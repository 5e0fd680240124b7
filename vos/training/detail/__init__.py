"""Training the detail network."""
