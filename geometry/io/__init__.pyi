from .meshes import MESH_SUFFIXES as MESH_SUFFIXES
from .meshes import MeshLike as MeshLike
from .meshes import as_mesh as as_mesh
from .meshes import read_mesh as read_mesh
from .meshes import write_mesh as write_mesh
