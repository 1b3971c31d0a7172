MAP_VERSION = 2
"""Raised whenever the same mesh and options give another map, so that caches are rebuilt."""
