"""What a trained network says about one mesh."""

from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np

from geometry.arrays import Floats
from geometry.mesh import Mesh

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Prediction:
    """A network's answer for a mesh of m triangles and n vertices, in the input's own order.

    What a task does not give is None. A classifier describes the whole shape, so its arrays have no
    row for each face.

    Attributes:
        faces: (m,) the label of each triangle, or (m,) or (m, C) its regressed values.
        vertices: The same for each vertex.
        polygons: The same for each of the file's own polygons.
        label: The class of the shape.
        probabilities: (m, classes) for each triangle, or (classes,) for the shape.
        vertex_probabilities: (n, classes).
        logits: (classes,) a classifier's mean output.
        embedding: The input of the network's last layer: (m, width), or a unit vector (width,).
        vertex_embedding: (n, width).
        classes: The name of each column of the probabilities.
        labels: The value that the label files have for each of those columns.
        repairs: What repair changed before the network saw the mesh, a short phrase each.
        starved_share: The share of the mesh's area that the network was hardly shown.
        mesh: The mesh.

    Examples:
        >>> Prediction(label="cup", classes=("cup", "pot"), probabilities=np.array([0.9, 0.1]))
        Prediction('cup', probability 0.900)
    """

    faces: np.ndarray | None = None
    vertices: np.ndarray | None = None
    polygons: np.ndarray | None = None
    label: str | None = None
    probabilities: Floats | None = None
    vertex_probabilities: Floats | None = None
    logits: Floats | None = None
    embedding: Floats | None = None
    vertex_embedding: Floats | None = None
    classes: tuple[str, ...] = ()
    labels: tuple[int, ...] = ()
    repairs: tuple[str, ...] = ()
    starved_share: float | None = None
    mesh: Mesh | None = None

    def values(self, on: str = "faces") -> np.ndarray:
        """The labels or values `on` "faces", "vertices" or "polygons"."""
        return {"faces": self.faces, "vertices": self.vertices, "polygons": self.polygons}[on]  # type: ignore[return-value]

    def confidence(self, on: str = "faces") -> Floats:
        """The probability of the label that each place was given, `on` "faces", "vertices" or "polygons"."""
        if self.probabilities is None:
            raise AttributeError("a regression has no probabilities")
        if self.mesh is None or self.faces is None:
            return self.probabilities.max()  # type: ignore[return-value]
        if on == "vertices":
            return np.max(self.vertex_probabilities, axis=1)  # type: ignore[arg-type]
        columns = np.searchsorted(self.labels, self.faces)
        chances = self.probabilities[np.arange(len(columns)), columns]
        polygon = self.mesh.polygon_of
        return chances if on == "faces" else np.bincount(polygon, chances) / np.bincount(polygon)

    def figure(self) -> "Figure":
        """The mesh in the colours of its labels or values, or a classifier's probabilities."""
        from learning.training.pictures import draw_prediction

        return draw_prediction(self)

    def __repr__(self) -> str:
        if self.faces is None or self.vertices is None:
            return f"Prediction({self.label!r}, probability {self.confidence():.3f})"
        what = f"{len(np.unique(self.faces))} of {len(self.classes)} classes" if self.classes else "values"
        return (
            f"Prediction({what} on {len(self.faces)} faces and {len(self.vertices)} vertices, "
            f"{len(self.repairs)} repairs, {self.starved_share:.1%} starved)"
        )

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.figure().savefig(picture, format="png")
        return picture.getvalue()
