"""What runs a frozen network: PyTorch, with CUDA graphs on a GPU, or a model compiled to 8 bits for the CPU."""
