"""Meshes come out of their files whole and in order."""

import gzip
import struct
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh

from geometry.io import (
    PointCloudError,
    as_geometry,
    as_mesh,
    mesh_files,
    read_geometry,
    read_mesh,
    read_values,
    write_mesh,
)
from geometry.mesh import Mesh
from hurwitz.errors import InputError

PYRAMID = np.array([[0, 0, 0], [0, 2, 0], [2, 2, 0], [2, 0, 0], [1, 1, 1]], float)
SIDES = [[1, 0, 4], [0, 1, 2, 3], [2, 1, 4], [3, 2, 4], [0, 3, 4]]


def test_files_of_one_mesh_agree(inputs):
    clean = read_mesh(inputs / "same" / "clean.off")
    paths = list((inputs / "same").iterdir())
    assert clean.faces[1].tolist() == [2, 1, 4] and len(paths) == 8
    for mesh in map(read_mesh, paths):
        assert np.array_equal(mesh.vertices, clean.vertices) and np.array_equal(mesh.faces, clean.faces)


@pytest.mark.parametrize("command", ["inspect", "flatten"])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("count_beyond_file.off", "6,000,000,000"),
        ("empty.off", "empty"),
        ("index_out_of_range.off", "index 6"),
        ("nan_vertex.off", "nan"),
        ("points_only.obj", "no faces"),
        ("truncated.off", "truncated"),
    ],
)
def test_bad_files_get_one_line(command, name, cause, inputs, covers, tmp_path):
    result = covers(command, inputs / "refuse" / name, *["-o", tmp_path / "map.npz"] * (command == "flatten"))
    assert result.code == 2 and result.err.count("\n") == 1
    assert cause in result.err.partition(name)[2] and not list(tmp_path.iterdir())


def ply_header(form, vertices, rest):
    columns = "".join(f"property double {axis}\n" for axis in "xyz")
    return f"ply\nformat {form} 1.0\nelement vertex {vertices}\n{columns}{rest}\nend_header\n".encode()


def polygon_files():
    def rows(table, prefix="", count=False):
        return "".join(f"{prefix}{' '.join(map(str, [len(row)] * count + list(row)))}\n" for row in table)

    faces = "element face 5\nproperty list uchar int vertex_indices"
    yield "a.off", ("OFF\n5 5 0\n" + rows(PYRAMID) + rows(SIDES, count=True)).encode()
    obj = rows(PYRAMID, "v ") + rows([[f"{i + 1}//1" for i in side] for side in SIDES], "f ")
    yield "a.obj", obj.encode()
    yield "a.OBJ.GZ", gzip.compress(obj.encode())
    yield "foreign.obj", ("# 立方体、あ\n" + obj).encode("shift_jis")
    yield "wide.obj", obj.encode("utf-16")
    yield (
        "untidy.OBJ",
        ("# \xe9\n" + obj.replace("\n", " # x\r").replace("//1 2", "//1 \\\r\t2")).encode("latin1"),
    )
    yield "a.ply", ply_header("ascii", 5, faces) + (rows(PYRAMID) + rows(SIDES, count=True)).encode()
    for form, end in [("little", "<"), ("big", ">")]:
        body = b"".join(struct.pack(f"{end}B{len(side)}i", len(side), *side) for side in SIDES)
        header = ply_header(f"binary_{form}_endian", 5, faces)
        yield f"{form}-padded.ply", header + PYRAMID.astype(f"{end}f8").tobytes() + body + b"\r\n"
        yield f"{form}.ply", header + PYRAMID.astype(f"{end}f8").tobytes() + body


@pytest.mark.parametrize("name", dict(polygon_files()))
def test_polygons_keep_their_numbers(name, tmp_path):
    (tmp_path / name).write_bytes(dict(polygon_files())[name])
    mesh = read_mesh(tmp_path / name)
    assert np.array_equal(mesh.vertices, PYRAMID) and mesh.polygon.tolist() == [0, 1, 1, 2, 3, 4]
    assert mesh.faces.tolist() == [SIDES[0], [0, 1, 2], [0, 2, 3], *SIDES[2:]]


def test_triangle_strips(tmp_path):
    strip = np.array([6, 0, 1, 3, 2, 4, -1], "<i4").tobytes()
    header = ply_header(
        "binary_little_endian", 5, "element tristrips 1\nproperty list int int vertex_indices"
    )
    (tmp_path / "a.ply").write_bytes(header + PYRAMID.astype("<f8").tobytes() + strip)
    assert read_mesh(tmp_path / "a.ply").faces.tolist() == [[0, 1, 3], [3, 1, 2], [3, 2, 4]]


@pytest.mark.parametrize("start", range(9))
def test_concave_polygons_are_covered_once(start):
    u = [[0, 0], [1, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]]
    mesh = as_mesh((np.c_[u, np.zeros(9)], [np.roll(np.arange(9), start)]))
    assert mesh.areas.sum() == pytest.approx(7) and (mesh.area_vectors[:, 2] > 0).all()


def test_negative_indices_count_from_their_own_line(tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\nv 0 0 1\nf -1 -2 1\n")
    assert read_mesh(tmp_path / "a.obj").faces.tolist() == [[0, 1, 2], [3, 2, 0]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.obj", "v 0 0 0\nv 1 x 0\nv 0 1 0\nf 1 2 3", "'1 x 0'"),
        ("a.obj", "v 0 0 0\nv 1 0\nv 0 1 0\nf 1 2 3", "'1 0'"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 0 1 2", "out of range"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2", "fewer than three"),
        ("a.off", "OFF 3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n3 2 1 0", "more faces follow"),
        ("a.ply", ply_header("ascii", 1, "comment").decode() + "0 1x 0", "'1x' is not a number"),
        ("a.fbx", "0 0 0", "unknown mesh format"),
    ],
)
def test_messages_name_the_cause(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_mesh(tmp_path / name)


def test_gltf_nodes_place_their_meshes(tmp_path):
    box = trimesh.creation.box()
    scene = trimesh.Scene()
    scene.add_geometry(box, geom_name="z", transform=trimesh.transformations.translation_matrix([5, 0, 0]))
    scene.add_geometry(trimesh.creation.icosahedron(), geom_name="a")
    for name, content in trimesh.exchange.gltf.export_gltf(scene).items():
        (tmp_path / name).write_bytes(content)
    mesh = read_mesh(tmp_path / "model.gltf")
    assert np.allclose(mesh.vertices[:8], box.vertices + np.array([5, 0, 0]))
    assert np.array_equal(mesh.faces[:12], box.faces) and len(mesh.faces) == 32


def test_objects_and_arrays():
    box = trimesh.creation.box()
    mesh = as_mesh(box)
    assert as_mesh(mesh) is mesh
    assert as_mesh(Mesh(box.vertices.astype("f4"), box.faces.astype("u2"))).faces.dtype == np.int64
    assert np.array_equal(as_mesh((box.vertices.tolist(), box.faces.astype(float))).faces, box.faces)
    for bad in [3, (box.vertices,), (box.vertices[:, :2], box.faces), (box.vertices, box.faces + 0.5)]:
        with pytest.raises(InputError):
            as_mesh(bad)


@pytest.mark.parametrize("suffix", ["obj", "off", "ply", "glb"])
def test_tiny_meshes_survive_writing(suffix, tmp_path):
    mesh = as_mesh((PYRAMID * 1.23456e-9, SIDES))
    write_mesh(tmp_path / f"a.{suffix}", mesh)
    again = read_mesh(tmp_path / f"a.{suffix}")
    assert np.allclose(again.vertices, mesh.vertices, 1e-6, 0) and np.array_equal(again.faces, mesh.faces)


def test_ply_polygons_whose_sizes_average_the_first_are_not_misread(tmp_path):
    rows = [[0, 1, 2, 3], [1, 0, 4], [0, 3, 2, 1, 4]]
    faces = "element face 3\nproperty short part\nproperty list uchar int vertex_indices\nproperty float q"
    body = b"".join(
        struct.pack(f"<hB{len(row)}if", 7 + i, len(row), *row, i / 2) for i, row in enumerate(rows)
    )
    content = ply_header("binary_little_endian", 5, faces) + PYRAMID.astype("<f8").tobytes() + body
    path = tmp_path / "a.ply"
    path.write_bytes(content)
    assert read_mesh(path).polygon.tolist() == [0, 0, 1, 2, 2, 2]
    assert read_values(path, field="part,q").tolist() == [[7, 0], [8, 0.5], [9, 1]]
    path.write_bytes(content[:-3])
    with pytest.raises(InputError, match="truncated or damaged at face 2"):
        read_mesh(path)


def test_folders_that_link_to_each_other_list_each_mesh_once(tmp_path):
    for name, other in "ab", "ba":
        write_mesh(tmp_path / name / "mesh.off", as_mesh((PYRAMID, SIDES)))
        (tmp_path / name / "link").symlink_to(tmp_path / other)
    assert mesh_files([tmp_path]) == [tmp_path / "a" / "mesh.off", tmp_path / "b" / "mesh.off"]


def test_a_glb_is_not_metallic(tmp_path):
    write_mesh(tmp_path / "a.glb", as_mesh((PYRAMID, SIDES)))
    assert b'"metallicFactor":0' in (tmp_path / "a.glb").read_bytes()


def test_transposed_arrays(tmp_path):
    ball = trimesh.creation.icosphere(1)
    np.savez(tmp_path / "a.npz", V=ball.vertices.T, F=ball.faces.T, height=ball.vertices[:, 2])
    graph = SimpleNamespace(pos=ball.vertices, face=ball.faces.T)
    for given in (
        (ball.vertices, ball.faces.T),
        (ball.vertices, ball.faces.T.tolist()),
        graph,
        tmp_path / "a.npz",
    ):
        mesh = as_mesh(given)
        assert np.array_equal(mesh.faces, ball.faces) and np.array_equal(mesh.vertices, ball.vertices)
    assert np.array_equal(read_values(tmp_path / "a.npz"), ball.vertices[:, 2])
    with pytest.raises(InputError, match="transpose"):
        as_mesh((ball.triangles.reshape(-1, 3), np.arange(240).reshape(-1, 3).T))


def test_tensors_with_gradients():
    torch = pytest.importorskip("torch")
    assert np.array_equal(as_mesh((torch.tensor(PYRAMID, requires_grad=True), SIDES)).vertices, PYRAMID)


def test_point_clouds_and_what_folders_list(tmp_path):
    points = np.random.default_rng(0).random((20, 3)).astype("f4")
    with_normals = np.c_[points, -points]
    np.save(tmp_path / "a.npy", with_normals)
    np.savetxt(tmp_path / "b.xyz", with_normals)
    np.savetxt(tmp_path / "c.pts", points, header="20", comments="")
    np.savez(tmp_path / "d.npz", points=points)
    trimesh.PointCloud(points).export(tmp_path / "e.ply")
    np.save(tmp_path / "labels.npy", np.arange(20))
    np.savez(tmp_path / "map.npz", format_version=1, image=[], vertices=points, faces=[[0, 1, 2]])
    clouds = mesh_files([tmp_path], points=True)
    assert [path.stem for path in clouds] == list("abcde")
    assert mesh_files([tmp_path]) == [tmp_path / "e.ply"]
    for cloud in *clouds, with_normals, points.T, trimesh.PointCloud(points):
        assert np.array_equal(as_geometry(cloud), points)
        with pytest.raises(PointCloudError, match="20 points"):
            as_mesh(cloud)
    np.savetxt(tmp_path / "f.csv", np.c_[np.arange(20), points], delimiter=",")
    assert np.array_equal(read_geometry(tmp_path / "f.csv"), points)


@pytest.mark.parametrize("suffix", ["vtk", "vtu"])
def test_vtk_grids_keep_their_order_and_arrays(suffix, tmp_path):
    pytest.importorskip("vtkmodules")
    import meshio

    cells = [("triangle", SIDES[:1]), ("quad", SIDES[1:2]), ("line", [[0, 1]]), ("triangle", SIDES[2:])]
    path = tmp_path / f"a.{suffix}"
    meshio.write(path, meshio.Mesh(PYRAMID, cells, cell_data={"part": [[1], [2], [9], [3, 4, 5]]}))
    mesh = read_mesh(path)
    assert np.array_equal(mesh.vertices, PYRAMID)
    assert mesh.faces.tolist() == [SIDES[0], [0, 1, 2], [0, 2, 3], *SIDES[2:]]
    assert read_values(path).tolist() == [1, 2, 3, 4, 5]
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        read_mesh(path)


def test_vtp_strips_and_point_arrays(tmp_path):
    pytest.importorskip("vtkmodules")

    def array(name, values, kind="Int32", components=1):
        numbers = " ".join(map(str, np.ravel(values)))
        form = f'type="{kind}" NumberOfComponents="{components}" format="ascii"'
        return f'<DataArray Name="{name}" {form}>{numbers}</DataArray>'

    path = tmp_path / "a.vtp"
    path.write_text(
        '<VTKFile type="PolyData"><PolyData><Piece NumberOfPoints="5" NumberOfPolys="1" NumberOfStrips="1">'
        f"<PointData>{array('wall shear', PYRAMID[:, 0] / 4, 'Float64')}</PointData>"
        f"<Points>{array('points', PYRAMID, 'Float32', 3)}</Points>"
        f"<Polys>{array('connectivity', SIDES[0])}{array('offsets', [3])}</Polys>"
        f"<Strips>{array('connectivity', [0, 1, 3, 2])}{array('offsets', [4])}</Strips>"
        "</Piece></PolyData></VTKFile>"
    )
    assert read_mesh(path).faces.tolist() == [SIDES[0], [0, 1, 3], [3, 1, 2]]
    assert np.array_equal(read_values(path, field="wall shear"), PYRAMID[:, 0] / 4)


@pytest.mark.parametrize(
    ("element", "points", "volume"),
    [
        ("pyramid", PYRAMID[[0, 3, 2, 1, 4]], 4 / 3),
        ("wedge", [[x, y, z] for z in (0, 1) for x, y in ((0, 0), (1, 0), (0, 1))], 0.5),
        ("hexahedron", [[x, y, z] for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))], 1),
    ],
)
def test_volume_elements_give_their_boundary(element, points, volume, tmp_path):
    import meshio

    cells = [(element, [list(range(len(points)))])]
    meshio.write(tmp_path / "a.msh", meshio.Mesh(np.array(points, float), cells), "gmsh22")
    mesh = read_mesh(tmp_path / "a.msh")
    assert (mesh.twins >= 0).all() and (mesh.area_vectors * mesh.centres).sum() / 3 == pytest.approx(volume)


def test_faces_may_start_with_their_size_but_not_count_from_one():
    box = trimesh.creation.box()
    sized = np.column_stack([np.full(12, 3), box.faces])
    for faces in sized, sized.ravel():
        assert np.array_equal(as_mesh((box.vertices, faces)).faces, box.faces)
    assert as_mesh((box.vertices, np.array([[3, 2, 0, 1], [3, 1, 5, 7]]))).polygon_count == 2
    assert len(as_mesh((box.vertices, np.array([[3, 2, 0, 1]]))).faces) == 2
    with pytest.raises(InputError, match="subtract 1"):
        as_mesh((box.vertices, box.faces + 1))
