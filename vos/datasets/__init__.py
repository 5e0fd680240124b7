"""Where videos come from: a user's input, or a benchmark with its own layout and protocol."""
