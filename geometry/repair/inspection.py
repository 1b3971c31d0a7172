"""A mesh's topology, and what repair would do about it."""

from dataclasses import dataclass

import numpy as np

from geometry.mesh import Mesh
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from geometry.repair.graphs import components
from geometry.repair.pipeline import to_surface
from hurwitz.errors import InputError


@dataclass(frozen=True)
class Inspection:
    """Counts for the triangles as the file has them, and the outcome of `to_surface`.

    Attributes:
        vertices: All of the file's, used or not.
        faces: The file's own polygons.
        triangles: What they are split into.
        edges: Those of the triangles.
        pieces: Sets of faces that are joined by vertices.
        boundary_edges: Edges with one face.
        non_manifold_edges: Edges with more than two.
        euler_characteristic: Used vertices, less edges, plus triangles.
        genus: The handles of all pieces, once they are welded and closed; None after a refusal.
        repairs: What repair would report.
        added_area: The caps' share of the repaired surface's area.
        refusal: Why the mesh cannot be repaired, or None.

    Examples:
        >>> inspect(Mesh(np.eye(3), np.array([[0, 1, 2]]))).boundary_edges
        3
    """

    vertices: int
    faces: int
    triangles: int
    edges: int
    pieces: int
    boundary_edges: int
    non_manifold_edges: int
    euler_characteristic: int
    genus: int | None
    repairs: tuple[str, ...]
    added_area: float
    refusal: str | None

    def __str__(self) -> str:
        split = "" if self.triangles == self.faces else f" ({self.triangles:,} triangles)"
        odd = f"{self.boundary_edges:,} boundary, {self.non_manifold_edges:,} non-manifold"
        rows = {
            "vertices": f"{self.vertices:,}",
            "faces": f"{self.faces:,}{split}",
            "edges": f"{self.edges:,} ({odd})",
            "pieces": f"{self.pieces:,}",
            "Euler characteristic": self.euler_characteristic,
            "genus": "undefined" if self.genus is None else self.genus,
        }
        return "\n".join([*(f"{name:<22}{value}" for name, value in rows.items()), self._verdict()])

    def _verdict(self) -> str:
        if self.refusal:
            return f"Repair would refuse it: {self.refusal}."
        if not self.repairs:
            return "A closed manifold of genus 0: no repair is needed."
        verdict = "\n  ".join(["Repair, in memory, would report:", *self.repairs])
        if self.added_area > 0:
            verdict += f"\nCaps would be {100 * self.added_area:.2g}% of the area."
        return verdict


def inspect(mesh: Mesh, min_vertices: int = 0) -> Inspection:
    """Count a mesh's parts and try to repair it.

    Args:
        mesh: Any triangles.
        min_vertices: As for `to_surface`.

    Returns:
        The counts, which print as a small table.

    Examples:
        >>> inspect(Mesh(np.eye(3), np.array([[0, 1, 2]]))).repairs
        ('closed 1 hole',)
    """
    draft = Draft.of(mesh)
    sharing = np.bincount(draft.edges)
    piece = components(len(mesh.vertices), draft.tails, draft.heads)
    found = Findings()
    repairs: tuple[str, ...] = ()
    added_area = 0.0
    refusal = None
    try:
        surface = to_surface(mesh, min_vertices=min_vertices, found=found)
    except InputError as error:
        refusal = str(error)
    else:
        repairs = surface.repairs
        areas = np.where(surface.joins, 0, surface.mesh.areas)
        added_area = float(areas[surface.added].sum() / areas.sum())
    return Inspection(
        vertices=len(mesh.vertices),
        faces=mesh.polygon_count,
        triangles=len(mesh.faces),
        edges=len(sharing),
        pieces=len(np.unique(piece[draft.used])),
        boundary_edges=int((sharing == 1).sum()),
        non_manifold_edges=int((sharing > 2).sum()),
        euler_characteristic=int(draft.used.sum()) - len(sharing) + len(mesh.faces),
        genus=None if refusal else found.counts["handles"],
        repairs=repairs,
        added_area=added_area,
        refusal=refusal,
    )
