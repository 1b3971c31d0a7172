MAP_VERSION = 8
"""Raised whenever the same mesh and options give another map, so that caches are rebuilt."""
