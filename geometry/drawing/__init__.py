"""Pictures of gluings: dessins, constellations and the graphs of braid orbits."""
