from .grid import SphereGrid as SphereGrid
from .grid import sphere_grid as sphere_grid
from .grid import sphere_map as sphere_map
from .rays import Rays as Rays
from .signal import Shape as Shape
from .signal import raycast as raycast
