"""Training the judge, on real footage and on motion composed from photos."""
