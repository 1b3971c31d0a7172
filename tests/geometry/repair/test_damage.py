"""Damaged meshes and files end in a valid map or a clear error."""

import nibabel
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

import geometry
from geometry.io import as_mesh, read_mesh, write_mesh
from geometry.repair import to_surface
from hurwitz.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def some(items, random, most=0.1):
    return random.choice(len(items), random.integers(1, max(2, most * len(items))), replace=False)


def holes(vertices, faces, random):
    return vertices, np.delete(faces, some(faces, random), axis=0)


def slice_off(vertices, faces, random):
    height = vertices[faces].mean(axis=1) @ random.normal(size=3)
    return vertices, faces[height <= np.quantile(height, random.uniform(0.2, 0.9))]


def flips(vertices, faces, random):
    faces = faces.copy()
    chosen = some(faces, random, 1)
    faces[chosen] = faces[chosen, ::-1]
    return vertices, faces


def duplicates(vertices, faces, random):
    return vertices, np.vstack([faces, random.permuted(faces[some(faces, random, 1)], axis=1)])


def tubes(vertices, faces, random):
    """Join pairs of faces by tubes, which make the surface non-orientable where they twist."""
    ends = random.choice(len(faces), (min(len(faces) // 2, random.integers(1, 8)), 2), replace=False)
    added = []
    for a, b in faces[ends]:
        b = b[:: random.choice([-1, -1, 1])]
        added += [np.c_[a, np.roll(a, -1), b], np.c_[np.roll(a, -1), np.roll(b, -1), b]]
    return vertices, np.vstack([np.delete(faces, ends.ravel(), axis=0), *added])


def pinches(vertices, faces, random):
    target = np.arange(len(vertices))
    chosen = some(vertices, random, 0.05)
    target[chosen] = random.integers(len(vertices), size=len(chosen))
    return vertices, target[faces]


def fins(vertices, faces, random):
    edges = faces[some(faces, random), :2]
    tips = vertices[edges].mean(axis=1) + random.normal(size=(len(edges), 3)) / 10
    return np.vstack([vertices, tips]), np.vstack([faces, np.c_[edges, len(vertices) + np.arange(len(tips))]])


def slivers(vertices, faces, random):
    """Move corners onto the opposite side, or onto an end of it."""
    vertices = vertices.copy()
    for a, b, c in faces[some(faces, random)]:
        vertices[a] = vertices[b] + random.choice([0, 1e-12, 0.3, 0.5]) * (vertices[c] - vertices[b])
    return vertices, faces


def soup(vertices, faces, random):
    corners = vertices[faces.ravel()]
    noise = random.choice([0, 1e-9, 1e-5]) * random.normal(size=corners.shape)
    return corners + noise, np.arange(len(corners)).reshape(-1, 3)


def strays(vertices, faces, random):
    extra = random.normal(size=(7, 3)) / 20 + 3
    return np.vstack([vertices, extra]), np.vstack([faces, len(vertices) + np.arange(6).reshape(2, 3)])


GOOD = [
    trimesh.creation.icosphere(2),
    trimesh.creation.icosphere(3),
    trimesh.creation.box().subdivide().subdivide(),
    trimesh.creation.cylinder(0.5, 3, sections=24),
    trimesh.creation.torus(1, 0.3, 20, 8),
]
DAMAGE = [holes, slice_off, flips, duplicates, tubes, pinches, fins, slivers, soup, strays]


@st.composite
def damaged(draw):
    good = draw(st.sampled_from(GOOD))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    vertices = np.array(good.vertices)
    faces = np.array(good.faces)
    for damage in draw(st.lists(st.sampled_from(DAMAGE), min_size=1, max_size=4)):
        vertices, faces = damage(vertices, faces, random)
    offset = draw(st.sampled_from([0, 1e3, 1e7]))
    scale = 10.0 ** draw(st.integers(-6, 6))
    return as_mesh(((vertices + offset) * scale, random.permutation(faces)))


@settings(max_examples=150)
@given(mesh=damaged())
def test_damaged_meshes_give_a_map(mesh, check_surface, check_map):
    before = mesh.vertices.copy(), mesh.faces.copy()
    surface = to_surface(mesh, min_vertices=20)
    check_surface(mesh, surface)
    assert np.array_equal(mesh.vertices, before[0]) and np.array_equal(mesh.faces, before[1])
    check_map(mesh, geometry.flatten(mesh, "[[2]^4]", method="harmonic"))


@settings(max_examples=15)
@given(mesh=damaged())
def test_damaged_meshes_give_a_map_with_default_settings(mesh, check_map):
    check_map(mesh, geometry.flatten(mesh, allow_loss=1))


@settings(max_examples=150)
@given(
    vertices=st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=8, max_size=8),
    faces=st.lists(st.tuples(*[st.integers(0, 7)] * 3), min_size=1, max_size=30),
)
def test_arbitrary_triangles_give_a_surface_or_a_reason(vertices, faces, check_surface):
    mesh = as_mesh((vertices, faces))
    try:
        check_surface(mesh, to_surface(mesh, min_vertices=20))
    except InputError as error:
        assert "no area" in str(error)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A folder with one good sphere in every format."""
    import meshio

    folder = tmp_path_factory.mktemp("good")
    sphere = trimesh.creation.icosphere(1)
    for suffix in ["off", "obj", "ply", "stl", "glb"]:
        write_mesh(folder / f"good.{suffix}", as_mesh(sphere))
    sphere.export(folder / "text.ply", encoding="ascii")
    sphere.export(folder / "text.stl", file_type="stl_ascii")
    for name, version, binary in [("text.msh", "gmsh22", False), ("good.msh", "gmsh", True)]:
        cells = meshio.Mesh(sphere.vertices, [("triangle", np.array(sphere.faces))])
        cells.write(folder / name, version, binary=binary)
    nibabel.freesurfer.write_geometry(folder / "good.pial", sphere.vertices, sphere.faces, "a sphere")
    arrays = [(sphere.vertices.astype("f4"), "pointset"), (sphere.faces.astype("i4"), "triangle")]
    darrays = [nibabel.gifti.GiftiDataArray(np.array(data), intent) for data, intent in arrays]
    nibabel.GiftiImage(darrays=darrays).to_filename(folder / "good.gii")
    return folder


NAMES = [f"good.{suffix}" for suffix in ["off", "obj", "ply", "stl", "glb", "msh", "pial", "gii"]]
NAMES += ["text.ply", "text.stl", "text.msh"]


@pytest.mark.parametrize("name", NAMES)
def test_every_format_keeps_the_order_of_faces(name, files):
    sphere = trimesh.creation.icosphere(1)
    mesh = read_mesh(files / name)
    assert np.allclose(mesh.vertices[mesh.faces], sphere.triangles, atol=1e-6)
    assert name.endswith("stl") or np.array_equal(mesh.faces, sphere.faces)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "good.obj"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
def test_a_file_cut_short_is_refused(name, share, files):
    content = (files / name).read_bytes()
    path = files / f"cut-{name}"
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=f"cut-{name}"):
        read_mesh(path)


@settings(max_examples=150)
@given(name=st.sampled_from(NAMES), seed=st.integers(0, 2**32), changes=st.integers(1, 4), cut=st.booleans())
def test_damaged_files_give_a_map_or_one_line(name, seed, changes, cut, files, check_map):
    content = np.fromfile(files / name, np.uint8)
    random = np.random.default_rng(seed)
    reach = random.choice([300, len(content)])
    values = random.choice([*range(256), *b"0123456789 -e.\n" * 16], changes)
    content[random.integers(reach, size=changes)] = values
    path = files / f"damaged-{name}"
    content[: random.integers(len(content)) if cut else None].tofile(path)
    try:
        mesh = read_mesh(path)
        check_map(mesh, geometry.flatten(mesh, "[[2]^4]", method="harmonic"))
    except InputError as error:
        assert str(error) and "\n" not in str(error)
