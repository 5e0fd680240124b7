"""The objectness network of Wang et al. and OnAVOS: its parts, its pretraining and how it learns a video."""
