"""Two matched meshes side by side, in the same colours."""

import numpy as np
from matplotlib.figure import Figure

from geometry.figures.pictures import NOTEBOOK_FACES, colour, draw_surface, png, view_axes
from geometry.matching.registration import best_rotations
from geometry.matching.result import Match

BANDS = 14
"""Darker bands across the target's longest side. They show what smooth colours hide: sliding and twisting."""

BAND_SHADE = 0.75


def match_figure(match: Match) -> Figure:
    """The target coloured by position, and the source in the colours of its matched points.

    The source is turned as the match turns it on the whole, so that both are seen from the same side.
    """
    source = match.source
    target = match.target
    view = view_axes(target)
    reference = target.centres @ view
    width = np.ptp(reference, axis=0).max() / BANDS
    centred = source.vertices - np.average(source.vertices, axis=0, weights=source.vertex_areas)
    turn = best_rotations((centred.T * source.vertex_areas) @ match.points)

    figure = Figure(figsize=(10, 6), layout="constrained")
    left, right = figure.subplots(1, 2)
    matched = match.points[source.faces].mean(axis=1) @ view
    for axes, mesh, places, eye in ((left, source, matched, turn @ view), (right, target, reference, view)):
        dark = np.floor(places[:, :2] / width).sum(axis=1, keepdims=True) % 2 == 1
        draw_surface(axes, mesh, colour(places, reference) * np.where(dark, BAND_SHADE, 1), eye)
    left.set_title("source")
    right.set_title("target")
    return figure


def match_png(match: Match) -> bytes | None:
    """The same for a notebook, or None if the meshes are too large to draw at once."""
    if len(match.source.faces) + len(match.target.faces) > NOTEBOOK_FACES:
        return None
    return png(match_figure(match))
