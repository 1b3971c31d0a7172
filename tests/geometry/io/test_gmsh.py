"""Solids become meshes, and remeshing carries values both ways."""

import numpy as np
import pytest
import trimesh

from geometry.io import as_mesh, read_mesh
from geometry.repair import remesh, to_surface
from hurwitz.errors import InputError

try:
    import gmsh
except (ImportError, OSError) as error:
    pytest.skip(f"needs the gmsh extra and its system libraries: {error}", allow_module_level=True)


@pytest.fixture(scope="module")
def solids(tmp_path_factory):
    """A 4 x 4 x 1 plate with a round hole of radius 1, in each of Gmsh's formats."""
    folder = tmp_path_factory.mktemp("solids")
    gmsh.initialize(interruptible=False)
    gmsh.option.setNumber("General.Terminal", 0)
    occ = gmsh.model.occ
    occ.cut([(3, occ.addBox(-2, -2, 0, 4, 4, 1))], [(3, occ.addCylinder(0, 0, -1, 0, 0, 3, 1))])
    occ.synchronize()
    for suffix in ["step", "iges", "brep"]:
        gmsh.write(str(folder / f"plate.{suffix}"))
    gmsh.option.setNumber("Mesh.MeshSizeMax", 0.4)
    gmsh.model.mesh.generate(3)
    gmsh.model.mesh.setOrder(2)
    gmsh.model.addPhysicalGroup(3, [1], name="steel")
    gmsh.model.addPhysicalGroup(2, [1], name="wall")
    gmsh.write(str(folder / "volume.msh"))
    gmsh.option.setNumber("Mesh.SaveAll", 1)
    gmsh.option.setNumber("Mesh.Binary", 1)
    gmsh.write(str(folder / "all.msh"))
    gmsh.finalize()
    return folder


@pytest.mark.parametrize("name", ["plate.step", "plate.iges", "plate.brep", "volume.msh", "all.msh"])
def test_solids_give_their_boundary(name, solids, check_surface):
    mesh = read_mesh(solids / name)
    assert mesh.areas.sum() == pytest.approx(48, rel=0.01)
    surface = to_surface(mesh)
    check_surface(mesh, surface)
    assert surface.repairs[-1] == "cut and capped 1 handle (genus 1)"
    assert not any("hole" in phrase or "piece" in phrase for phrase in surface.repairs)


@pytest.mark.parametrize("suffix", ["step", "iges", "brep"])
def test_a_solid_cut_short_gets_one_line(suffix, solids, covers):
    content = (solids / f"plate.{suffix}").read_bytes()
    (solids / f"cut.{suffix}").write_bytes(content[: len(content) // 2])
    result = covers("inspect", solids / f"cut.{suffix}")
    assert result.code == 2 and result.err.count("\n") == 1 and f"cut.{suffix}" in result.err


def test_remeshing_grades_and_carries_values(check_surface):
    tube = trimesh.creation.cylinder(1e-3, 4e-3, sections=80)
    mesh = as_mesh((tube.vertices + 1, tube.faces[tube.face_normals[:, 2] < 0.5]))
    before = to_surface(mesh)
    points = before.vertex_of[[2, 50, 101]]
    surface, moved = remesh(mesh, before, points, 3000)
    check_surface(mesh, surface)
    new = surface.mesh
    quality = 4 * np.sqrt(3) * new.areas / (new.lengths.reshape(-1, 3) ** 2).sum(axis=1)
    assert np.percentile(quality, 5) > 0.6 and 2400 < len(new.vertices) < 4800
    assert np.abs(new.vertices[moved] - before.mesh.vertices[points]).max() < 1e-4
    assert new.lengths[np.isin(new.tails, moved)].mean() < 0.6 * np.median(new.lengths)

    real = surface.source_face >= 0
    assert new.areas[~real].sum() == pytest.approx(np.pi * 1e-6, rel=0.1)
    forth = np.einsum("nc,nci->ni", surface.donor_weights, mesh.vertices[surface.donor_vertices])
    assert np.percentile(np.abs(forth - new.vertices)[new.faces[real]], 99) < 2e-5
    used = np.unique(mesh.faces)
    assert np.abs(new.vertices[surface.vertex_of[used]] - mesh.vertices[used]).max() < 1.5e-4


def test_flatten_can_remesh(inputs, covers, tmp_path):
    path = inputs / "repair" / "tetrahedron.off"
    result = covers("flatten", path, "-o", tmp_path / "map.npz", "--remesh", "--method", "harmonic")
    assert result.code == 0 and "remeshed" in result.out + result.err
    assert len(np.load(tmp_path / "map.npz")["vertices"]) > 1000


def test_remeshing_has_limits():
    mesh = as_mesh(trimesh.creation.box())
    with pytest.raises(InputError, match="500,000"):
        remesh(mesh, to_surface(mesh), np.arange(3), 10**7)
