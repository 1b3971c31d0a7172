"""The groups of a cover, and the braid group's action on covers."""
