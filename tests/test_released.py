"""Every name and module path that the manual of release 0.1.0 shows is still there."""

import pkgutil

import pytest

WITHOUT_TORCH = """
hurwitz: Ramification.parse Gluing.canonical Gluing.conjugator Gluing.braid NoCover TooLarge blocks
    braid_orbits count deck_group exceptional_types find gluings monodromy monodromy_group sample save
    table tabulated types verify write_classes
hurwitz.batch: run
hurwitz.batch_files: convert
geometry: Mesh flatten load_map raycast read_mesh save_map sphere_grid
geometry.io: as_mesh read_signal write_mesh
geometry.repair: remesh to_surface
geometry.shapes: figure
geometry.sphere: Shape.of Shape.cast sphere_map
geometry.sphere.unfold: equirectangular octahedral
learning.cycles: CycleSet.from_steps as_graph candidate_cycles choose_cycles forces_consistency
    fundamental_basis importance_sample least_squares load_choice minimum_basis random_graph
    sampling_probabilities save_choice spectrum synchronise
"""
WITH_TORCH = """
learning: SegmentationDataset inception lift make_periodic predict reproduce train
learning.cycles: cycle_loss optimise_jointly
"""


def full_names(listing):
    for word in listing.split():
        if word.endswith(":"):
            module = word
        else:
            yield module + word


def test_the_base_names_are_there():
    assert [name for name in full_names(WITHOUT_TORCH) if not callable(pkgutil.resolve_name(name))] == []


def test_the_learning_names_are_there():
    pytest.importorskip("torch")
    assert [name for name in full_names(WITH_TORCH) if not callable(pkgutil.resolve_name(name))] == []
