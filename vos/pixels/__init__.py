"""Geometry, windows, optical flow and cuts: arrays in, arrays out."""
