"""The reading of VTK's files by VTK, as a program: `python vtk_job.py JOB.npz RESULT.npz`."""

import re
import sys
from pathlib import Path
from typing import Any

import numpy as np


def read_surface(path: Path) -> dict[str, Any]:
    """The points in the file's order; its polygons and strips, with the cell of each; its arrays."""
    from vtkmodules.util.numpy_support import vtk_to_numpy

    data = _read(path)
    surface, point_of, cell_of = _surface(data)
    result = {"vertices": vtk_to_numpy(data.GetPoints().GetData())}
    # Cells are numbered through the lone points, the lines, the polygons and then the strips.
    first = surface.GetNumberOfVerts() + surface.GetNumberOfLines()
    for prefix, array in ("", surface.GetPolys()), ("strip_", surface.GetStrips()):
        sizes = np.diff(vtk_to_numpy(array.GetOffsetsArray()))
        corners = vtk_to_numpy(array.GetConnectivityArray())
        cells = cell_of[first : first + len(sizes)]
        order = np.argsort(cells, kind="stable")
        corners = corners[np.argsort(np.repeat(cells, sizes), kind="stable")]
        result[f"{prefix}sizes"] = sizes[order]
        result[f"{prefix}corners"] = corners if point_of is None else point_of[corners]
        result[f"{prefix}cells"] = cells[order]
        first += len(sizes)
    for place, fields in ("point", data.GetPointData()), ("cell", data.GetCellData()):
        arrays = [fields.GetArray(i) for i in range(fields.GetNumberOfArrays())]
        arrays = [array for array in arrays if array is not None and array.GetDataTypeAsString() != "bit"]
        result[f"{place}_names"] = np.array([array.GetName() or "" for array in arrays], str)
        result |= {f"{place}_{i}": vtk_to_numpy(array) for i, array in enumerate(arrays)}
    return result


def _read(path: Path) -> Any:
    from vtkmodules import vtkCommonCore, vtkIOLegacy, vtkIOXML

    # VTK raises nothing: it reports damage to a window, and goes on.
    messages = vtkCommonCore.vtkStringOutputWindow()
    vtkCommonCore.vtkOutputWindow.SetInstance(messages)
    with path.open("rb") as file:
        legacy = b"<" not in file.read(8)
    reader: Any = vtkIOLegacy.vtkDataSetReader() if legacy else vtkIOXML.vtkXMLGenericDataObjectReader()
    if legacy:
        for kind in ("Scalars", "Vectors", "Normals", "Tensors", "ColorScalars", "TCoords", "Fields"):
            getattr(reader, f"ReadAll{kind}On")()
    reader.SetFileName(str(path))
    reader.Update()
    if re.search("error", report := messages.GetOutput() or "", re.IGNORECASE):
        first_message = report.strip().splitlines()[1]
        raise ValueError(re.sub(r"^vtk\w+ \(\w+\): ", "", first_message))
    data = reader.GetOutput()
    if data is None or not data.IsA("vtkPointSet") or data.GetPoints() is None:
        raise ValueError("it holds no points; an image must be contoured first")
    return data


def _surface(data: Any) -> tuple[Any, np.ndarray | None, np.ndarray]:
    """Polygonal data, and the file's number for each of its points (None if the same) and cells."""
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

    if data.IsA("vtkPolyData"):
        return data, None, np.arange(data.GetNumberOfCells())
    bare = data.NewInstance()
    bare.CopyStructure(data)
    boundary = vtkDataSetSurfaceFilter()
    boundary.SetInputData(bare)
    boundary.SetNonlinearSubdivisionLevel(0)
    boundary.PassThroughPointIdsOn()
    boundary.PassThroughCellIdsOn()
    boundary.Update()
    surface = boundary.GetOutput()
    if not surface.GetNumberOfCells():
        return surface, None, np.arange(0)
    point_of = vtk_to_numpy(surface.GetPointData().GetArray("vtkOriginalPointIds"))
    cell_of = vtk_to_numpy(surface.GetCellData().GetArray("vtkOriginalCellIds"))
    return surface, point_of, cell_of


if __name__ == "__main__":
    question, answer = map(Path, sys.argv[1:])
    np.savez(answer, **read_surface(Path(str(np.load(question)["path"]))))
