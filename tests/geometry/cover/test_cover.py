"""Theorem 1 and Riemann-Hurwitz, read from the glued triangles."""

import numpy as np
from hypothesis import given, settings
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from geometry.cover.candidates import Candidate
from geometry.cover.glue import glue
from tests.geometry.strategies import generators, random_cut, spheres, toric_gluings, tuples

many = settings(max_examples=150)


def glued(mesh, gluing, generator):
    return glue(mesh, random_cut(mesh, gluing.points, generator).disk, gluing)


def components(size, first, second):
    return connected_components(
        coo_array((np.ones(first.size), (first.ravel(), second.ravel())), (size, size)), False
    )


def cycle_lengths(permutation):
    labels = components(len(permutation), np.arange(len(permutation)), np.array(permutation))[1]
    return sorted(np.bincount(labels).tolist())


def product(gluing):
    result = np.arange(gluing.degree)
    for permutation in gluing.permutations:
        result = np.array(permutation)[result]
    return result


def ramification(cover):
    """For each vertex, how many times each node over it winds round it."""
    below = np.empty(cover.size, int)
    below[cover.faces] = cover.mesh.faces
    windings = np.bincount(cover.faces.ravel()) / np.bincount(cover.mesh.tails)[below]
    return [sorted(windings[below == vertex].tolist()) for vertex in range(len(cover.mesh.vertices))]


@many
@given(spheres(least=8), tuples(), generators)
def test_the_cover_is_a_closed_manifold_with_the_riemann_hurwitz_characteristic(mesh, gluing, generator):
    cover = glued(mesh, gluing, generator)
    tails = cover.faces.ravel()
    heads = np.roll(cover.faces, -1, 2).ravel()
    twins = cover.twins.ravel()
    edges = np.arange(len(twins))
    assert (twins[twins] == edges).all()
    assert (tails[twins] == heads).all()
    fans, _ = components(len(twins), edges, twins - twins % 3 + (twins + 1) % 3)
    assert fans == cover.size
    branching = sum(gluing.degree - len(cycle_lengths(p)) for p in [*gluing.permutations, product(gluing)])
    assert cover.size - len(twins) // 2 + len(twins) // 3 == 2 * gluing.degree - branching


@many
@given(spheres(least=8), tuples(), generators)
def test_it_is_connected_exactly_when_the_tuple_is_transitive(mesh, gluing, generator):
    cover = glued(mesh, gluing, generator)
    assert (components(cover.size, cover.faces, np.roll(cover.faces, 1, 2))[0] == 1) == gluing.is_transitive


@many
@given(spheres(least=8), tuples(), generators)
def test_it_branches_only_at_the_chosen_points_exactly_when_the_product_is_one(mesh, gluing, generator):
    cover = glued(mesh, gluing, generator)
    found = ramification(cover)
    chosen = cover.disk.branch_points.tolist()
    assert [found[point] for point in chosen] == [cycle_lengths(p) for p in gluing.permutations]
    stray = [vertex for vertex, windings in enumerate(found) if max(windings) > 1 and vertex not in chosen]
    assert (not stray) == gluing.is_product_one


@many
@given(spheres(least=8), tuples(), generators)
def test_the_monodromy_read_from_the_mesh_is_the_tuple(mesh, gluing, generator):
    """Lift loops that run through the disk to a branch point, once round it, and back."""
    cover = glued(mesh, gluing, generator)
    disk = cover.disk
    size = len(mesh.twins)
    read = []
    for point in disk.branch_points:
        edges = np.arange(gluing.degree) * size + disk.rim_edges[disk.rim.tolist().index(point)]
        for _ in range(np.count_nonzero(mesh.tails == point)):
            edges = cover.twins.ravel()[edges - edges % 3 + (edges + 2) % 3]
        read.append(tuple((edges // size).tolist()))
    assert tuple(read) == gluing.permutations


@given(spheres(), toric_gluings(), generators)
def test_any_assignment_of_permutations_to_points_is_honoured(mesh, gluing, generator):
    disk = random_cut(mesh, gluing.points, generator).disk
    points = generator.permutation(disk.branch_points)
    arranged = Candidate(gluing, points).in_walk_order(disk.branch_points)
    found = ramification(glue(mesh, disk, arranged))
    assert arranged.is_valid
    assert [found[point] for point in points] == [cycle_lengths(p) for p in gluing.permutations]
