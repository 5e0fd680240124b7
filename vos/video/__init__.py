"""Frames and their flow in; masks, overlays and exports out. Nothing here needs PyTorch."""
