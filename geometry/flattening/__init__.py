"""Laying the torus flat (Section 4.2), and the sparse solver that does it."""
