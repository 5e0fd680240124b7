"""Finding objects and following them, in turn, along a whole video."""
