"""Lifting from image to surface (Appendix D.1) as a differentiable torch operation."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from hurwitz.errors import InputError

if TYPE_CHECKING:
    from geometry.surface_map import SurfaceMap


def lift(image: Tensor, onto: "SurfaceMap | csr_array", on: Literal["faces", "vertices"] = "faces") -> Tensor:
    """The values (..., faces or vertices, C) of an image (..., C, N, N) on the input's mesh.

    `onto` is the image's map or, to save building it at every call, that map's `lift_matrix`.
    """
    if image.ndim < 3 or image.shape[-1] != image.shape[-2]:
        raise InputError(f"expected an image of shape (..., C, N, N), not {tuple(image.shape)}")
    matrix: Any = onto.lift_matrix(image.shape[-1], on=on) if hasattr(onto, "lift_matrix") else onto
    if matrix.shape[1] != image.shape[-1] ** 2:
        raise InputError(
            f"the lift is for {matrix.shape[1]} pixels, but the image has {image.shape[-1] ** 2}"
        )
    pixels = image.flatten(-2).movedim(-1, 0)
    return product(matrix, pixels.flatten(1)).unflatten(1, pixels.shape[1:]).movedim(0, -2)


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
        entries = matrix.tocoo()
        rows, columns, weights = (
            torch.from_numpy(np.asarray(part)).to(dense.device) for part in (*entries.coords, entries.data)
        )
        terms = dense.index_select(0, columns) * weights.to(dense.dtype)[:, None]
        return dense.new_zeros(matrix.shape[0], dense.shape[1]).index_add_(0, rows, terms)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, _Product.apply(ctx.matrix.T, gradient)
