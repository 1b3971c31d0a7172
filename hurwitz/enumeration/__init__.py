"""One gluing from each conjugacy class of a type (Algorithm 2)."""
