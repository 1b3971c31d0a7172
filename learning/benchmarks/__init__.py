"""The benchmarks: their data layouts, their presets and the papers' tables."""
