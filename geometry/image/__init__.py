"""Signals from the surface to the image, and back."""
