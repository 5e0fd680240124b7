"""Pretraining the objectness network with Lightning."""
