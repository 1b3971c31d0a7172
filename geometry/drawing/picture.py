"""A finished picture, which saves itself and shows itself in a notebook."""

import io
import textwrap
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hurwitz import guard
from hurwitz.files import PathLike, write_file

SUFFIXES = (".svg", ".png", ".pdf")

_INCHES = 7
_TITLE_WIDTH = 70
_DOTS_PER_INCH = 150
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""With no date and a fixed salt for its ids, a picture's bytes are the same every time."""


@dataclass(frozen=True, repr=False)
class Drawing:
    """What `draw_dessin` and `draw_orbit` return.

    Attributes:
        figure: The Matplotlib figure, which may be changed before it is saved.
        title: What it shows.

    Examples:
        >>> from geometry import draw_dessin
        >>> draw_dessin("(1,2,3),(1,2)")
        Drawing('[[3],[1,2]^2], genus 0')
    """

    figure: Figure
    title: str

    def save(self, path: PathLike) -> None:
        """Write the picture.

        Args:
            path: A name that ends in `.svg`, `.png` or `.pdf`.

        Examples:
            >>> from geometry import draw_dessin
            >>> draw_dessin("(1,2,3),(1,2)").save("dessin.svg")
        """
        guard.check(named=path, suffixes=SUFFIXES)
        write_file(path, self._encoded(Path(path).name.rpartition(".")[2].lower()))

    def _encoded(self, format: str) -> bytes:
        buffer = io.BytesIO()
        with matplotlib.rc_context({"svg.hashsalt": "covers"}):
            self.figure.savefig(
                buffer, format=format, dpi=_DOTS_PER_INCH, bbox_inches="tight", metadata=_UNDATED.get(format)
            )
        return buffer.getvalue()

    def _repr_svg_(self) -> str:
        return self._encoded("svg").decode()

    def __repr__(self) -> str:
        return f"Drawing({self.title!r})"


def blank_drawing(title: str) -> tuple[Drawing, Axes]:
    """A square sheet with a title, and no axes drawn."""
    figure = Figure((_INCHES, _INCHES))
    axes = figure.add_axes((0, 0, 1, 1), aspect="equal")
    axes.set_axis_off()
    axes.set_title(textwrap.fill(title, _TITLE_WIDTH), parse_math=False)
    return Drawing(figure, title), axes


def add_legend(axes: Axes, columns: int = 6) -> None:
    """Name the labelled artists, below the picture."""
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=columns, frameon=False)
