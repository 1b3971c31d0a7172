"""From a sphere-type surface to a torus: branch points, cut and glue (Section 4.1)."""
