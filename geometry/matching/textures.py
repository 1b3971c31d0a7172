"""A target's textures on a source: each corner takes the texture coordinates of its matched point."""

from dataclasses import replace

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals

from geometry.arrays import Floats
from geometry.matching.result import Match
from geometry.painting.baking import to_bytes
from geometry.painting.textured import TexturedMesh
from geometry.repair.graphs import first_equal
from hurwitz.errors import InputError

SAME_CHART = 2.0
"""A corner keeps its own coordinates if they are within so many of the face's widths of its centre."""


def dressed(match: Match, model: TexturedMesh) -> TexturedMesh:
    """The match's source, in the colours of `model`, which is its target."""
    target = match.target
    if model.mesh.faces.shape != target.faces.shape or (model.mesh.faces != target.faces).any():
        raise InputError("the colours belong to another mesh than the match's target")
    plain = model.colours_at(match.faces, match.shares)
    result = replace(TexturedMesh.from_colours(match.source, plain), sources=model.sources)
    if not model.textures:
        return result
    texture_of = model.texture_of[match.centre_places[0]]
    result = replace(result, texture_of=texture_of, uv=_coordinates(match, model), textures=model.textures)
    return replace(result, _scene=_scene(result))


def _coordinates(match: Match, model: TexturedMesh) -> Floats:
    """(m, 3, 2). A face that lands across a seam stays in the chart of its centre, which is continued."""
    faces, shares = match.centre_places
    corners = match.target.vertices[match.target.faces[faces]]
    uv = model.uv[faces]
    gradients = np.linalg.pinv(corners[:, 1:] - corners[:, :1]) @ (uv[:, 1:] - uv[:, :1])
    continued = uv[:, :1] + (match.points[match.source.faces] - corners[:, :1]) @ gradients
    own = np.einsum("nc,nci->ni", match.shares, model.uv[match.faces])[match.source.faces]
    centres = np.einsum("mc,mci->mi", shares, uv)[:, None]
    widths = np.linalg.norm(continued - centres, axis=2).max(axis=1, keepdims=True)
    same = np.linalg.norm(own - centres, axis=2) <= SAME_CHART * widths
    same &= model.texture_of[match.faces][match.source.faces] == model.texture_of[faces, None]
    return np.where(same[..., None], own, continued)


def _scene(model: TexturedMesh) -> trimesh.Scene:
    """A part for each texture. A vertex is repeated only where its corners' coordinates differ."""
    parts = []
    for number in np.unique(model.texture_of):
        faces = model.texture_of == number
        tails = model.mesh.faces[faces].ravel()
        uv = model.uv[faces].reshape(-1, 2)
        kept, corners = np.unique(first_equal(np.column_stack([tails, uv])), return_inverse=True)
        part = trimesh.Trimesh(model.mesh.vertices[tails[kept]], corners.reshape(-1, 3), process=False)
        if number < 0:
            part.visual = trimesh.visual.ColorVisuals(
                part, vertex_colors=to_bytes(model.plain[faces].reshape(-1, 3)[kept])
            )
        else:
            material = trimesh.visual.material.PBRMaterial(
                baseColorTexture=Image.fromarray(model.textures[number]), metallicFactor=0
            )
            part.visual = TextureVisuals(uv[kept], material)
        parts.append(part)
    return trimesh.Scene(parts)
