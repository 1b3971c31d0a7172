"""Every piece is shown in the one image, and keeps its own values."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

import geometry
from geometry import Mesh, shapes
from geometry.repair import refine, to_surface
from geometry.simplify import simplified
from geometry.surface_map import SurfaceMap

INPUTS = Path(__file__).parent / "inputs"
BALL = shapes.sphere(2)


def assembly(*parts):
    """One mesh of (vertices, faces) pairs, and the part of each face and of each vertex."""
    vertices, faces = trimesh.util.append_faces(*zip(*parts, strict=True))
    numbers = np.arange(len(parts))
    of_face = np.repeat(numbers, [len(part[1]) for part in parts])
    of_vertex = np.repeat(numbers, [len(part[0]) for part in parts])
    return Mesh(np.array(vertices, float), faces), of_face, of_vertex


def box(sides, centre):
    made = trimesh.creation.box(sides)
    return made.vertices + centre, made.faces


@pytest.fixture(scope="module")
def furniture():
    """A seat, long thin bars, a ring, an open bowl, a lone triangle, and a bead far smaller than a pixel."""
    ring = trimesh.creation.torus(0.3, 0.1, 12, 6)
    return assembly(
        box([2, 2, 0.2], [0, 0, 0]),
        *(box([0.05, 0.05, 2], [x, 0.9, 0.3]) for x in np.linspace(-0.9, 0.9, 12)),
        (ring.vertices, ring.faces),
        (BALL.vertices[:, ::-1] / 3 + 1, BALL.faces[BALL.centres[:, 2] < 2]),
        (np.eye(3), [[0, 1, 2]]),
        (BALL.vertices / 1000, BALL.faces),
    )


def test_five_equal_pieces_are_all_shown(check_surface):
    mesh = geometry.read_mesh(INPUTS / "five_pieces.obj")
    toric = geometry.flatten(mesh)
    check_surface(mesh, toric.surface)
    assert toric.shown().sum() == 60 and toric.starved_share == 0
    assert set(np.unique(toric.to_image(np.arange(60), on="faces"))) == set(range(60))
    assert "joined 5 pieces" in toric.surface.repairs


@pytest.mark.parametrize("name", ["two_pieces", "grille49", "tube"])
def test_labels_come_back(name):
    labels = np.loadtxt(INPUTS / f"{name}.txt", int)
    toric = geometry.flatten(INPUTS / f"{name}.obj")
    assert np.array_equal(toric.lift(toric.to_image(labels, on="polygons"), "polygons"), labels)


def test_joining_removes_no_area_and_moves_no_vertex(furniture, check_surface):
    mesh = furniture[0]
    surface = to_surface(mesh)
    check_surface(mesh, surface)
    assert np.allclose(surface.input_areas, mesh.areas)
    assert np.array_equal(surface.mesh.vertices[surface.vertex_of], mesh.vertices)
    assert surface.added[surface.joins].all()


@pytest.mark.parametrize("weighting", ["sharp", "area"])
@pytest.mark.parametrize("on", ["vertices", "faces"])
def test_no_value_passes_between_pieces(furniture, on, weighting):
    mesh, of_face, of_vertex = furniture
    toric = geometry.flatten(mesh, allow_loss=1)
    part = (of_face if on == "faces" else of_vertex).astype(float)
    image = toric.to_image(part, 256, on)
    assert np.allclose(image, image.round())
    assert np.allclose(toric.lift(image, on, weighting=weighting), part)


def test_pieces_in_the_same_place_keep_their_own_values():
    turned = BALL.vertices @ trimesh.transformations.rotation_matrix(0.01, [1, 2, 3])[:3, :3]
    mesh, of_face, of_vertex = assembly((BALL.vertices, BALL.faces), (turned, BALL.faces))
    for surface in (refine(to_surface(mesh), 1000), simplified(mesh, 150)):
        toric = geometry.flatten(surface)
        assert np.allclose(toric.to_vertices(toric.to_image(of_vertex * 1.0, 128)), of_vertex)
        assert np.array_equal(toric.to_faces(toric.to_image(of_face, 128, "faces")), of_face)


def test_solids_that_touch_face_to_face_keep_both_faces():
    corners, faces = box([1, 1, 1], [0.5, 0, 0])
    mesh, of_face, _ = assembly((corners, faces), (corners * [-1, 1, 1], faces[:, ::-1]))
    toric = geometry.flatten(mesh)
    assert np.array_equal(toric.to_faces(toric.to_image(of_face, 128, "faces")), of_face)


def test_a_second_copy_of_a_solid_is_dropped():
    mesh, _, _ = assembly((BALL.vertices, BALL.faces), (BALL.vertices, BALL.faces[:, ::-1]))
    toric = geometry.flatten(mesh)
    assert toric.surface.repairs == ("dropped 320 duplicate faces",)
    assert toric.shown().all() and toric.starved_share == 0


def test_sheets_round_one_edge_are_all_kept(check_surface):
    angles = np.arange(7)
    pages = np.column_stack([np.cos(angles), np.sin(angles), np.full(7, 0.5)])
    book = Mesh(np.vstack([pages, [[0, 0, 0], [0, 0, 1]]]), np.array([[7, 8, page] for page in range(7)]))
    toric = geometry.flatten(book)
    check_surface(book, toric.surface)
    assert toric.shown().all()


def test_each_piece_loses_its_handles_and_faces_outwards(check_surface):
    ring = trimesh.creation.torus(1, 0.3, 12, 6)
    mesh, _, _ = assembly((ring.vertices, ring.faces), (ring.vertices + 5, ring.faces[:, ::-1]))
    surface = to_surface(mesh)
    check_surface(mesh, surface)
    assert surface.repairs == (
        "oriented 144 inward faces",
        "cut and capped 2 handles (genus 2)",
        "joined 2 pieces",
    )


def test_a_thousand_loose_triangles(check_surface):
    corners = np.random.default_rng(0).normal(size=(1000, 3, 3)) + 10 * np.arange(1000)[:, None, None]
    mesh = Mesh(corners.reshape(-1, 3), np.arange(3000).reshape(-1, 3))
    surface = to_surface(mesh)
    check_surface(mesh, surface)
    assert np.allclose(surface.input_areas, mesh.areas) and len(surface.mesh.faces) < 20_000


def test_a_simplified_surface_lifts_between_its_vertices(check_surface):
    fine = shapes.sphere(5)
    surface = simplified(fine, 300)
    check_surface(fine, surface)
    toric = geometry.flatten(surface)
    image = toric.to_image(fine.vertices, 128)
    spacing = np.median(surface.mesh.lengths)
    assert np.linalg.norm(toric.to_vertices(image) - fine.vertices, axis=1).max() < spacing / 5
    assert np.linalg.norm(toric.to_faces(image) - fine.centres, axis=1).max() < spacing / 5
    assert toric.shown().all()


def test_a_simplified_map_is_judged_against_the_full_mesh():
    fine = shapes.figure()
    toric = geometry.flatten(simplified(fine, 60))
    back = toric.to_vertices(toric.coordinates(256))
    farthest = np.linalg.norm(back - fine.vertices, axis=1).max() / np.sqrt(fine.areas.sum())
    assert toric.worst_round_trip() == pytest.approx(1000 * farthest)
    # An image that is a tenth as wide starves some faces, which then count with their full area.
    shrunken = SurfaceMap(toric.surface, toric.uv / 10, True)
    lost = fine.areas[shrunken.distortion().starved[toric.surface.face_of]].sum() / fine.areas.sum()
    assert 0 < lost == pytest.approx(shrunken.starved_share)


def test_pieces_smaller_than_a_pixel_keep_their_labels():
    specks = [box([1e-3] * 3, centre) for centre in np.random.default_rng(0).normal(size=(60, 3))]
    mesh, of_face, of_vertex = assembly((BALL.vertices, BALL.faces), *specks)
    toric = geometry.flatten(mesh)
    assert np.array_equal(toric.to_faces(toric.to_image(of_face, 128, "faces")), of_face)
    assert np.array_equal(toric.to_vertices(toric.to_image(of_vertex, 128)), of_vertex)


def test_a_speck_far_away_is_joined():
    mesh, of_face, _ = assembly((BALL.vertices, BALL.faces), (1e-7 * np.eye(3) + 50, [[0, 1, 2]]))
    toric = geometry.flatten(mesh)
    assert toric.starved_share == 0 and np.array_equal(
        toric.surface.face_piece[toric.surface.face_of], of_face
    )
