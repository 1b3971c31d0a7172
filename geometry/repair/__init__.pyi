from .inspection import Inspection as Inspection
from .inspection import inspect as inspect
from .pipeline import to_surface as to_surface
from .remeshing import remesh as remesh
