"""Frames in; masks, overlays and exports out. Nothing here needs PyTorch."""
