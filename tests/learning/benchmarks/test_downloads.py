"""Every download here goes to a server that the test starts on this machine."""

import hashlib
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from hurwitz.errors import InputError
from learning.benchmarks import downloads

pytest.importorskip("pooch")
pytest.importorskip("filelock")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """The folder that stands for every maker's site."""
    folder = tmp_path / "served"
    folder.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv(downloads.MIRROR, f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def write_tar(path, name, link=None):
    member = tarfile.TarInfo(name)
    if link:
        member.type = tarfile.SYMTYPE
        member.linkname = link
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(member, io.BytesIO())


def leftovers(cache):
    return [path for path in (cache / "downloads").iterdir() if path.suffix != ".lock"]


@pytest.mark.parametrize("member", ["shrec_16/cat/train/T1.obj", "cat/train/T1.obj"])
def test_a_set_is_downloaded_once_and_its_terms_are_shown(served, cache, capsys, member):
    write_tar(served / "shrec_16.tar.gz", member)
    folder = downloads.fetch("shrec11", cache)
    assert (folder / "cat/train/T1.obj").exists()
    assert leftovers(cache) == [folder]
    assert "for research only" in capsys.readouterr().err
    (served / "shrec_16.tar.gz").unlink()
    assert downloads.fetch("shrec11", cache) == folder


def test_a_known_checksum_is_checked(served, cache, monkeypatch):
    with zipfile.ZipFile(served / "ModelNet40.zip", "w") as archive:
        archive.writestr("ModelNet40/cup/train/cup_0001.off", "OFF")
    with pytest.raises(InputError, match="checksum is wrong"):
        downloads.fetch("modelnet", cache)
    assert not leftovers(cache)

    checksum = "md5:" + hashlib.md5((served / "ModelNet40.zip").read_bytes()).hexdigest()
    monkeypatch.setitem(downloads.DOWNLOADS, "modelnet", replace(downloads.MODELNET40, checksum=checksum))
    assert (downloads.fetch("modelnet", cache) / "cup/train/cup_0001.off").read_text() == "OFF"


@pytest.mark.parametrize(("name", "link"), [("../../../escaped", None), ("shrec_16/up", "../../../..")])
def test_nothing_is_unpacked_outside_the_folder(served, cache, name, link):
    write_tar(served / "shrec_16.tar.gz", name, link)
    with pytest.raises(InputError, match="unsafe to unpack"):
        downloads.fetch("shrec11", cache)
    assert not leftovers(cache)
    assert not (cache / "escaped").exists()


def test_a_failure_says_where_the_set_is_and_leaves_nothing(served, cache):
    with pytest.raises(InputError, match=r"answered 404; get https://.*human_seg.tar.gz.* --data"):
        downloads.fetch("humans", cache)
    archive = served / "human_seg.tar.gz"
    write_tar(archive, "human_seg/train/a.obj")
    for content in (archive.read_bytes()[:60], b"<html>Please sign in</html>"):
        archive.write_bytes(content)
        with pytest.raises(InputError, match="not a whole archive"):
            downloads.fetch("humans", cache)
    assert not leftovers(cache)


@pytest.mark.parametrize(
    ("name", "source"), [("shrec17", "ShapeNet"), ("intra", "intra3d2019"), ("faust", "llorz")]
)
def test_a_set_without_an_archive_gets_one_line(cache, name, source):
    with pytest.raises(InputError, match=source) as error:
        downloads.fetch(name, cache)
    assert "\n" not in str(error.value)
    assert not cache.exists()
