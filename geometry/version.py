MAP_VERSION = 10
"""Raised whenever the same mesh and options give another map, so that caches are rebuilt."""
