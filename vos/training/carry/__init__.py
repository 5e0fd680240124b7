"""Training the network that carries masks between the frames that SAM sees."""
