from pathlib import Path

import numpy as np
import pytest
import trimesh


@pytest.fixture(scope="session")
def inputs():
    """Small files that must be read alike, repaired or refused."""
    return Path(__file__).parent / "inputs"


@pytest.fixture(scope="session")
def check_surface():
    """Assert everything that a Surface promises, with trimesh as the judge of its topology."""

    def check(mesh, surface):
        result = surface.mesh
        judge = trimesh.Trimesh(result.vertices - result.vertices[0], result.faces, process=False)
        assert judge.is_watertight and judge.is_winding_consistent
        assert judge.body_count == 1 and judge.euler_number == 2 and judge.referenced_vertices.all()
        assert len(trimesh.graph.connected_components(judge.face_adjacency)) == 1
        with np.errstate(all="ignore"):
            assert surface.joins.any() or judge.volume > -1e-8 * judge.area**1.5
        assert (result.tails[result.twins] == result.heads).all()
        assert (2 * result.areas > 1e-7 * result.lengths.reshape(-1, 3).max(axis=1) ** 2).all()

        for indices, length, bound in [
            (surface.donor_face, len(result.faces), len(mesh.faces)),
            (surface.donor_vertices, len(result.vertices), len(mesh.vertices)),
            (surface.face_of, len(mesh.faces), len(result.faces)),
            (surface.vertex_of, len(mesh.vertices), len(result.vertices)),
        ]:
            assert len(indices) == length and 0 <= indices.min() <= indices.max() < bound
        real = surface.source_face >= 0
        assert (surface.donor_face[real] == surface.source_face[real]).all()
        assert real[surface.face_of].all()
        assert surface.donor_weights.min() >= 0 and np.allclose(surface.donor_weights.sum(axis=1), 1)

    return check


@pytest.fixture(scope="session")
def check_map():
    """Assert that a map tiles the square once, and lifts to every input face and vertex."""

    def check(mesh, toric):
        sides = toric.uv[:, :, 1:] - toric.uv[:, :, :1]
        areas = np.linalg.det(sides) / 2
        assert np.isfinite(toric.uv).all() and areas.min() > -1e-9
        assert np.abs(areas).sum() == pytest.approx(1, abs=1e-6)
        image = toric.to_image(np.arange(len(mesh.vertices), dtype=float), size=16)
        at_vertices = toric.to_vertices(image)
        at_faces = toric.to_faces(image)
        assert len(at_vertices) == len(mesh.vertices) and len(at_faces) == toric.surface.polygon[-1] + 1
        assert np.isfinite(at_vertices).all() and np.isfinite(at_faces).all()

    return check
