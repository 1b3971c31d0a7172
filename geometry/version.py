MAP_VERSION = 9
"""Raised whenever the same mesh and options give another map, so that caches are rebuilt."""
