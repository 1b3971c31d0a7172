from .inspection import Inspection as Inspection
from .inspection import inspect as inspect
from .pipeline import to_surface as to_surface
from .refinement import refine as refine
from .remeshing import remesh as remesh
