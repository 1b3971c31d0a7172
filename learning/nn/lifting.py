"""From a surface to its image and back (Appendix D.1), as differentiable torch operations."""

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from hurwitz.errors import InputError

if TYPE_CHECKING:
    from geometry.surface_map import SurfaceMap

Place = Literal["vertices", "faces", "polygons"]

DEFAULT_SIZE = 512
"""As in a map's `to_image`."""


def lift(image: Tensor, onto: "SurfaceMap | csr_array", on: Place = "faces") -> Tensor:
    """An image's values on the mesh that it shows, with gradients.

    Args:
        image: (..., C, N, N) on any device.
        onto: The image's map or, to save building it at every call, that map's `lift_matrix(N, on)`.
        on: "vertices", "faces" or "polygons" of the input mesh. A matrix has already settled this.

    Returns:
        (..., count, C) in single precision at least.

    Examples:
        >>> import geometry
        >>> toric = geometry.flatten(geometry.shapes.sphere(2))
        >>> lift(torch.ones(5, 16, 16), toric, "vertices").shape
        torch.Size([162, 5])
    """
    if image.ndim < 3 or image.shape[-1] != image.shape[-2]:
        raise InputError(f"expected an image of shape (..., C, N, N), not {tuple(image.shape)}")
    size = image.shape[-1]
    matrix: Any = onto.lift_matrix(size, on=on) if hasattr(onto, "lift_matrix") else onto
    if matrix.shape[1] != size**2:
        raise InputError(f"the lift is for {matrix.shape[1]} pixels, but the image has {size**2}")
    return _along_first_axis(matrix, image.flatten(-2).movedim(-1, 0)).movedim(0, -2)


def draw(
    values: Tensor, through: "SurfaceMap | csr_array", size: int | None = None, on: Place = "vertices"
) -> Tensor:
    """The image of values on a mesh, with gradients.

    Args:
        values: (..., count, C) on any device. They are interpolated, so draw labels as one-hot vectors.
        through: The mesh's map or, to save building it at every call, that map's `image_matrix(size, on)`.
        size: The image's side, N. By default it is the matrix's, or else 512.
        on: "vertices", "faces" or "polygons" of the input mesh. A matrix has already settled this.

    Returns:
        (..., C, N, N) in single precision at least.

    Examples:
        >>> import geometry
        >>> ball = geometry.shapes.sphere(2)
        >>> draw(torch.tensor(ball.vertices), geometry.flatten(ball), 16).shape
        torch.Size([3, 16, 16])
    """
    matrix: Any = through
    if hasattr(through, "image_matrix"):
        matrix = through.image_matrix(DEFAULT_SIZE if size is None else size, on)
    pixels, count = matrix.shape
    side = size or math.isqrt(pixels)
    if pixels != side**2:
        raise InputError(f"the matrix draws {pixels} pixels, which is not a square of side {side}")
    if values.ndim < 2 or values.shape[-2] != count:
        raise InputError(f"expected values of shape (..., {count}, C), not {tuple(values.shape)}")
    return _along_first_axis(matrix, values.movedim(-2, 0)).movedim(0, -1).unflatten(-1, (side, side))


def _along_first_axis(matrix: csr_array, values: Tensor) -> Tensor:
    return product(matrix, values.flatten(1)).unflatten(1, values.shape[1:])


def product(matrix: csr_array, dense: Tensor) -> Tensor:
    """A constant sparse matrix times a dense one, in single precision at least."""
    return _Product.apply(matrix, dense.to(torch.promote_types(dense.dtype, torch.float32)))


class _Product(torch.autograd.Function):
    """Torch's own sparse product sorts the matrix in every backward pass."""

    @staticmethod
    def forward(ctx: Any, matrix: Any, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        if dense.is_cpu:
            return torch.from_numpy(matrix @ dense.detach().numpy()).to(dense.dtype)
        return _product_in_torch(matrix, dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, _Product.apply(ctx.matrix.T, gradient)


def _product_in_torch(matrix: csr_array, dense: Tensor) -> Tensor:
    """The product on a device that SciPy cannot reach, as a sum over the matrix's entries."""
    entries = matrix.tocoo()
    rows, columns, weights = (
        torch.from_numpy(np.asarray(part)).to(dense.device) for part in (*entries.coords, entries.data)
    )
    terms = dense.index_select(0, columns) * weights.to(dense.dtype)[:, None]
    return dense.new_zeros(matrix.shape[0], dense.shape[1]).index_add_(0, rows, terms)
