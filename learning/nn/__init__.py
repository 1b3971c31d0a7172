"""Torch layers for toric images: periodic networks, and the way between an image and its surface."""
