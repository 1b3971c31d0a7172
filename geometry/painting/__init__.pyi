from .edits import lift_edit as lift_edit
from .jobs import paint_file as paint_file
from .jobs import unwrap_file as unwrap_file
from .reading import read_textured as read_textured
from .textured import TexturedMesh as TexturedMesh
from .writing import write_textured as write_textured
