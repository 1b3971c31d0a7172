"""Each kind of defect gets its own repair, and values still find their way."""

import json

import numpy as np
import pytest
import trimesh

import geometry
from geometry.io import as_mesh, is_mesh_file, read_mesh
from geometry.repair import to_surface
from geometry.repair.nearest import nearest_points

SPHERE = trimesh.creation.icosphere(3)
V = np.array(SPHERE.vertices)
F = np.array(SPHERE.faces)


@pytest.fixture
def repaired(check_surface):
    def run(*parts, **options):
        mesh = as_mesh(trimesh.util.append_faces(*zip(*parts, strict=True)))
        surface = to_surface(mesh, **options)
        check_surface(mesh, surface)
        return surface

    return run


def grid(rows, columns, place, wrap):
    """Quads on a grid whose corner (i, j) is vertex wrap(i, j), with vertices at place(u, v)."""
    i, j = np.mgrid[:rows, :columns].reshape(2, -1)
    quads = np.column_stack([wrap(i + a, j + b) for a, b in [(0, 0), (1, 0), (1, 1), (0, 1)]])
    mesh = as_mesh((np.column_stack(place(2 * np.pi * i / rows, 2 * np.pi * j / columns)), quads))
    return mesh.vertices, mesh.faces


def voxels(filled):
    """The boundary of a set of unit cubes."""
    box = trimesh.creation.box()
    cubes = np.argwhere(filled)[:, None] + box.face_normals
    exposed = ~np.pad(filled, 1)[tuple(np.moveaxis(cubes.round().astype(int) + 1, 2, 0))]
    corners = (np.argwhere(filled)[:, None, None] + box.triangles)[exposed].reshape(-1, 3)
    vertices, faces = np.unique(corners, axis=0, return_inverse=True)
    return vertices, faces.reshape(-1, 3)


def test_a_clean_mesh_is_used_as_it_is():
    mesh = as_mesh(SPHERE)
    surface = to_surface(mesh, strict=True)
    assert surface.mesh is mesh and surface.repairs == ()


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("duplicate_face.off", "dropped 1 duplicate face"),
        ("hole.off", "closed 1 hole"),
        ("inside_out.off", "oriented 8 inward faces"),
        ("mixed_winding.off", "oriented 2 inward faces"),
        ("tetrahedron.off", "refined from 4"),
        ("triangle_soup.stl", "welded 18 duplicate vertices"),
        ("unused_vertex.off", "dropped 1 unused vertex"),
        ("zero_length_edge.off", "mended 2 degenerate faces"),
    ],
)
def test_small_files_are_repaired_unless_strict(name, phrase, inputs, covers, tmp_path, check_map):
    path = inputs / "repair" / name
    out = tmp_path / "map.npz"
    refused = covers("flatten", path, "-o", out, "--strict")
    assert refused.code == 2 and name in refused.err and refused.err.count("\n") == 1 and not out.exists()
    result = covers("flatten", path, "-o", out, "--size", 32)
    assert result.code == 0 and (result.out + result.err).count(phrase) == 1
    check_map(read_mesh(path), geometry.flatten(path))


@pytest.mark.parametrize("noise", [0, 1e-7, 1e-3])
def test_soups_are_welded(noise, repaired):
    corners = V[F.ravel()] + noise * np.random.default_rng(0).normal(size=(F.size, 3))
    surface = repaired((corners, np.arange(F.size).reshape(-1, 3)))
    assert surface.repairs == (f"welded {F.size - len(V):,} duplicate vertices",)
    assert np.array_equal(surface.vertex_of.reshape(-1, 3), surface.mesh.faces)


def test_t_junctions_are_stitched(repaired):
    north = V[F].mean(axis=1)[:, 2] > 0
    surface = repaired(trimesh.remesh.subdivide(V, F[north]), (V, F[~north]))
    assert "T-junctions" in surface.repairs[-1] and surface.source_face.min() >= 0


def test_a_corner_on_the_opposite_side_moves_nothing(repaired):
    (a, b, c) = F[0]
    n = len(V)
    vertices = np.vstack([V, (V[a] + V[b]) / 2])
    surface = repaired((vertices, np.vstack([F[1:], [[a, n, c], [n, b, c], [a, b, n]]])))
    assert surface.repairs == ("mended 1 degenerate face",) and np.array_equal(
        surface.mesh.vertices, vertices
    )


def test_a_pinched_vertex_is_split(repaired):
    surface = repaired((V, np.where(F == 1, 0, F)))
    assert "split 1 pinched vertex" in surface.repairs and surface.source_face.min() >= 0
    assert (surface.donor_vertices[:, 0] == 0).sum() == 2


def test_holes_that_touch_stay_two_small_holes(repaired):
    fan = np.flatnonzero((F == 100).any(axis=1))
    apart = next(face for face in fan if np.isin(F[face], F[fan[0]]).sum() == 1)
    surface = repaired((V, np.delete(F, [fan[0], apart], axis=0)))
    assert surface.repairs == ("closed 2 holes",) and len(surface.mesh.faces) == len(F)


def test_an_inner_wall_comes_loose_and_is_kept(repaired):
    vertices, faces = voxels(np.ones((2, 1, 1), bool))
    wall = np.flatnonzero(vertices[:, 0] == 0.5)[[[0, 1, 3], [0, 3, 2]]]
    surface = repaired((vertices, np.vstack([wall, faces])))
    assert surface.repairs[0] == "split 4 non-manifold edges"
    assert surface.input_areas.sum() == pytest.approx(11)


def test_a_large_cap_has_good_triangles_and_the_area_of_its_hole(repaired):
    fine = trimesh.creation.icosphere(5)
    surface = repaired((fine.vertices, fine.faces[fine.triangles_center[:, 2] < 0.3]))
    mesh = surface.mesh
    cap = surface.source_face < 0
    quality = 4 * np.sqrt(3) * mesh.areas / (mesh.lengths.reshape(-1, 3) ** 2).sum(axis=1)
    assert np.percentile(quality[cap], 5) > 0.5 and quality.min() > 0.1 and cap.sum() < 3000
    assert mesh.areas[cap].sum() == pytest.approx(np.pi * (1 - 0.3**2), rel=0.1)
    assert fine.vertices[surface.donor_vertices[mesh.faces[cap], 0], 2].min() > 0.25


def test_a_winding_slit_is_closed_along_its_length(repaired):
    fine = trimesh.creation.icosphere(5)
    x, y, z = fine.triangles_center.T
    slit = (abs(z - 0.3 * np.sin(3 * np.arctan2(y, x))) < 0.05) & (x < 0.9)
    surface = repaired((fine.vertices, fine.faces[~slit]))
    assert surface.mesh.areas.sum() == pytest.approx(fine.area, rel=0.01)


def test_a_handle_is_cut_at_its_neck(repaired):
    def place(u, v):
        tube = 0.25 + 0.2 * np.cos(u - 1)
        return (1 + tube * np.cos(v)) * np.cos(u), (1 + tube * np.cos(v)) * np.sin(u), tube * np.sin(v)

    vertices, faces = grid(60, 16, place, lambda i, j: i % 60 * 16 + j % 16)
    surface = repaired((vertices, faces))
    assert surface.repairs == ("cut and capped 1 handle (genus 1)",)
    assert np.array_equal(surface.source_face[: len(faces)], np.arange(len(faces)))
    assert surface.mesh.areas[len(faces) :].sum() < 1.25**2 * 2 * np.pi * 0.05**2


def test_hundreds_of_handles(repaired):
    x, y, z = np.mgrid[:13, :13, :13] % 2
    surface = repaired(voxels(x + y + z < 2))
    handles = 3 * 6 * 7**2 - 7**3 + 1
    assert surface.repairs == (f"cut and capped {handles} handles (genus {handles})",)
    assert surface.mesh.areas[surface.source_face < 0].sum() == pytest.approx(2 * handles, rel=0.05)


def test_a_klein_bottle_keeps_all_its_faces(repaired):
    def place(u, v):
        out = np.cos(u / 2) * np.sin(v)
        up = np.sin(u / 2) * np.sin(v)
        out -= np.sin(u / 2) * np.sin(2 * v)
        up += np.cos(u / 2) * np.sin(2 * v)
        return (3 + out) * np.cos(u), (3 + out) * np.sin(u), up

    vertices, faces = grid(24, 13, place, lambda i, j: i % 24 * 13 + np.where(i == 24, -j, j) % 13)
    surface = repaired((vertices, faces))
    assert (
        "non-orientable" in surface.repairs[0] and np.isin(np.arange(len(faces)), surface.source_face).all()
    )


def test_refinement_interpolates_the_input(inputs):
    mesh = read_mesh(inputs / "repair" / "tetrahedron.off")
    surface = to_surface(mesh, min_vertices=100)
    values = np.einsum("nc,nci->ni", surface.donor_weights, mesh.vertices[surface.donor_vertices])
    assert len(values) >= 100 and np.allclose(values, surface.mesh.vertices)
    assert np.allclose(np.bincount(surface.source_face, surface.mesh.areas), mesh.areas)


def test_nearest_points_agree_with_trimesh():
    shape = trimesh.creation.cylinder(1, 5, sections=7)
    points = np.random.default_rng(0).normal(size=(200, 3))
    face, weights = nearest_points(as_mesh(shape), points)
    nearest = np.einsum("pc,pci->pi", weights, shape.triangles[face])
    expected = trimesh.proximity.closest_point_naive(shape, points)[1]
    assert np.allclose(np.linalg.norm(nearest - points, axis=1), expected, rtol=0.01)


def test_inspect(covers, inputs, tmp_path):
    trimesh.creation.torus(1, 0.3, 12, 6).export(tmp_path / "ring.ply")
    facts = json.loads(covers("inspect", tmp_path / "ring.ply", "--json").out)
    assert (facts["genus"], facts["euler_characteristic"], facts["edges"]) == (1, 0, 216)
    text = covers("inspect", inputs / "repair" / "hole.off").out
    assert "3 boundary" in text and "closed 1 hole" in text
    assert "no repair" in covers("inspect", inputs / "same" / "clean.off").out


def test_the_zoo(data, check_surface):
    paths = [path for path in (data("zoo") / "zoo").rglob("*") if is_mesh_file(path)]
    meshes = [read_mesh(path) for path in paths if "sulc" not in path.name]
    assert len(meshes) > 30
    for mesh in meshes:
        if len(mesh.faces) < 30_000:
            check_surface(mesh, to_surface(mesh))


def test_a_long_rim_gets_a_lean_cap(repaired):
    cone = geometry.shapes.cone(2000)
    surface = repaired((cone.vertices, cone.faces[:2000]))
    assert "closed 1 hole" in surface.repairs and surface.added.sum() < 4000
