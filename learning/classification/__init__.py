"""Classifying and retrieving whole shapes from their toric images (Sections 5.2 and 5.3)."""
