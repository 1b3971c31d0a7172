"""Paint a stroke on the picture of a surface, and bake it into the texture: python edit_texture.py [MESH]"""

import sys

import numpy as np
from PIL import Image, ImageDraw

import geometry
from geometry.painting import read_textured, write_textured

if sys.argv[1:]:
    source = sys.argv[1]
else:
    source = "checkered.glb"
    geometry.export_textured(source, geometry.flatten(geometry.shapes.figure(2)))

model = read_textured(source)
toric = geometry.flatten(model.mesh)
picture = Image.fromarray(model.picture(toric, size=512))

# Any paint program would do as well.
ImageDraw.Draw(picture).line([(100, 150), (400, 350)], fill="red", width=24)
painted = model.painted(toric, np.asarray(picture))

red = np.isclose(painted.colours("faces"), [1, 0, 0], atol=0.02).all(axis=1)
print(f"{model}: {red.sum()} faces are now pure red")
print("wrote", *write_textured("painted.glb", painted))
