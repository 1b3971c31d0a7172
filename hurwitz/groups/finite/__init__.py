"""Finite permutation groups on NumPy arrays: order, membership, blocks and conjugacy."""
