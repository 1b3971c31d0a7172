"""Getting each benchmark's data from its makers, into the cache's `downloads` folder."""

import os
import sys
import tarfile
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from hurwitz.errors import InputError, require

MIRROR = "COVERS_MIRROR"
"""An environment variable: the address of a folder that holds the makers' archives, under their names."""

_CHUNK_BYTES = 2**20

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error)


@dataclass(frozen=True)
class Download:
    """A data set that its makers publish as one archive.

    Attributes:
        title: Its name.
        url: Where the `.zip` or `.tar.gz` is.
        folder: The data's folder in the archive.
        terms: Whose it is, and what its use is subject to.
        checksum: As `ALGORITHM:DIGEST`, where it is known.
    """

    title: str
    url: str
    folder: str
    terms: str
    checksum: str | None = None

    @property
    def archive(self) -> str:
        """The archive's file name."""
        return PurePosixPath(urlsplit(self.url).path).name


_MESHCNN = "https://www.dropbox.com/s/{}?dl=1"
_RESEARCH_ONLY = "We know of no stated licence, so take it to be for research only, and cite them."

MODELNET40 = Download(
    "ModelNet40 (2 GB)",
    "http://modelnet.cs.princeton.edu/ModelNet40.zip",
    "ModelNet40",
    "It is by Wu et al. (Princeton, 2015), and its models belong to their authors. "
    "Take it to be for research only, and read the terms at modelnet.cs.princeton.edu.",
    "md5:79bcee68fdf02f581938ba15f4cdca51",
)

DOWNLOADS = {
    "modelnet": MODELNET40,
    "humans": Download(
        "the simplified humans",
        _MESHCNN.format("s3n05sw0zg27fz3/human_seg.tar.gz"),
        "human_seg",
        f"They are by Maron et al. (2017), as simplified by Hanocka et al. (2019). {_RESEARCH_ONLY}",
    ),
    "shrec11": Download(
        "SHREC11",
        _MESHCNN.format("w16st84r6wc57u7/shrec_16.tar.gz"),
        "shrec_16",
        f"It is by Lian et al. (2011), as simplified by Hanocka et al. (2019). {_RESEARCH_ONLY}",
    ),
}

FULL_HUMANS = "https://www.dropbox.com/sh/cnyccu3vtuhq1ii/AADgGIN6rKbvWzv0Sh-Kr417a"
"""The full-resolution humans: a shared folder, not an archive."""

_FAUST = (
    "get the remeshed FAUST from github.com/llorz/SGA18_orientation_BCICP_dataset, "
    "under the Max Planck Society's terms, and give its FAUST folder as --data"
)

BY_HAND = {
    "shrec17": "ask ShapeNet for SHREC17's all.csv and SPLIT_perturbed folders, as its links are reported "
    "dead, and give their folder as --data; or give ModelNet40's, for a stand-in",
    "intra": "get IntrA from the drive folder linked at github.com/intra3d2019/IntrA, and give it as --data",
    "faust": _FAUST,
    "correspondence": _FAUST,
    "matching": _FAUST,
}
"""For the benchmarks whose data is no public archive, what the user has to do."""


def fetch(benchmark: str, cache: Path) -> Path:
    """The folder of a benchmark's data, downloaded first unless the cache holds it.

    Args:
        benchmark: A name that `covers reproduce` takes.
        cache: The cache's folder. Downloads do not count towards its size limit, and are never evicted.

    Raises:
        InputError: With where to get the set, if it cannot be downloaded.
    """
    if benchmark not in DOWNLOADS:
        raise InputError(f"{benchmark} has no download: {BY_HAND.get(benchmark, 'give a folder as --data')}")
    download = DOWNLOADS[benchmark]
    place = cache / "downloads" / download.folder
    if not place.is_dir():
        place.parent.mkdir(parents=True, exist_ok=True)
        # Of several processes, one downloads while the others wait.
        with require("filelock", "learning").FileLock(place.with_name(f".{place.name}.lock")):
            if not place.is_dir():
                _install(download, place)
    return place


def _install(download: Download, place: Path) -> None:
    """Download and unpack in a hidden folder, so that `place` is either whole or absent."""
    mirror = os.environ.get(MIRROR)
    url = f"{mirror.rstrip('/')}/{download.archive}" if mirror else download.url
    unchecked = "" if download.checksum else " No checksum is known for it."
    print(f"Downloading {download.title} from {url} to {place}.{unchecked}", file=sys.stderr)
    print(download.terms, file=sys.stderr)
    advice = f"get {download.url} yourself, unpack it, and give the folder as --data"
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=place.parent) as scratch:
        archive = Path(scratch, download.archive)
        unpacked = Path(scratch, "unpacked")
        try:
            _retrieve(url, archive, download.checksum)
            _unpack(archive, unpacked)
        except InputError as error:
            raise InputError(f"could not download {download.title}: {error}; {advice}") from error
        inside = unpacked / download.folder
        (inside if inside.is_dir() else unpacked).rename(place)


def _retrieve(url: str, archive: Path, checksum: str | None) -> None:
    pooch = require("pooch", "learning")
    requests = require("requests", "learning")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=_CHUNK_BYTES)
    try:
        downloader(url, str(archive), None)
    except requests.HTTPError as error:
        raise InputError(f"the server answered {error.response.status_code}") from error
    except requests.RequestException as error:
        raise InputError(f"the connection failed ({type(error).__name__})") from error
    if checksum:
        algorithm, expected = checksum.split(":")
        if pooch.file_hash(str(archive), algorithm) != expected:
            raise InputError("its checksum is wrong, so it is damaged or has been changed")


def _unpack(archive: Path, folder: Path) -> None:
    """Nothing lands outside the folder: zipfile confines names, and tarfile's filter refuses escapes."""
    folder.mkdir()
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as bundle:
                bundle.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")
    except tarfile.FilterError as error:
        raise InputError(f"its member {error.tarinfo.name!r} is unsafe to unpack") from error
    except _DAMAGE as error:
        raise InputError("what came is not a whole archive") from error
