"""A sparse Cholesky solver for a cover's Laplacian: `dissect` orders it, `pattern` lays out the factor."""
