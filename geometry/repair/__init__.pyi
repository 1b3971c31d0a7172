from .pipeline import to_surface as to_surface
