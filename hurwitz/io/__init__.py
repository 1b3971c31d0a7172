"""Gluings in files that other programs read."""
