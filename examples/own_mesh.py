"""Put a signal on a toric image, filter the image, and take the result back: python own_mesh.py [MESH]"""

import sys

import numpy as np
from scipy.ndimage import gaussian_filter

import geometry

mesh = geometry.read_mesh(sys.argv[1]) if sys.argv[1:] else geometry.shapes.figure(3)
toric = geometry.flatten(mesh)
print(toric)

height = mesh.vertices[:, 1]
noisy = height + np.random.default_rng(0).normal(0, 0.2 * height.std(), len(height))
image = toric.to_image(noisy, size=256)
# The image is a torus, so a filter that wraps round it meets no seam.
smooth = toric.to_vertices(gaussian_filter(image, 2, mode="wrap"))
print(f"error before {np.std(noisy - height):.3f}, after {np.std(smooth - height):.3f}")
