"""The trainer, its settings and the run folder."""
