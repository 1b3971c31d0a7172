"""A label for each face: the human benchmark of Section 5.4, and a user's own parts."""
