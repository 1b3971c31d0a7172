"""Torch layers for toric images: periodic padding and lifting."""
