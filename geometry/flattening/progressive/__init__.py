"""A progressive mesh (Hoppe, 1996): a coarse base, and the vertex splits that lead back to the surface."""
