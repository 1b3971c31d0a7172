MAP_VERSION = 1
"""Raised whenever the same mesh and options give another map, so that caches are rebuilt."""
