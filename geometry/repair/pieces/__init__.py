"""Making one sphere of several pieces: each is opened to a disc, and the discs are joined."""
