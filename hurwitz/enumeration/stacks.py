"""Many permutations at once. The first axis counts rows, and the last holds the images."""

import numpy as np

Array = np.ndarray


def pick(tables: Array, places: Array) -> Array:
    """tables[n, places[n, ...]] for each row n. With permutations, this is the product places * tables."""
    rows, width = tables.shape
    starts = np.arange(0, rows * width, width).reshape(-1, *[1] * (places.ndim - 1))
    return tables.ravel().take(places + starts)


def invert(permutations: Array) -> Array:
    """(n, d) the inverse of each."""
    rows, degree = permutations.shape
    result = np.empty((rows, degree), permutations.dtype)
    result.ravel()[permutations + np.arange(0, rows * degree, degree)[:, None]] = np.arange(degree)
    return result


def relabel(tuples: Array, order: Array, names: Array | None = None) -> Array:
    """Conjugate each (k, d) tuple so that its sheet order[i] becomes i. `names` is the inverse of `order`."""
    rows, points, degree = tuples.shape
    starts = np.arange(0, tuples.size, degree).reshape(rows, points, 1)
    return pick(invert(order) if names is None else names, tuples.ravel().take(starts + order[:, None]))


def braid(tuples: Array, i: int, inverse: bool = False) -> None:
    """Apply `Gluing.braid` to each tuple, in place."""
    if inverse:
        a = tuples[:, i].copy()
        tuples[:, i] = pick(invert(a), pick(tuples[:, i + 1], a))
        tuples[:, i + 1] = a
    else:
        b = tuples[:, i + 1].copy()
        tuples[:, i + 1] = pick(b, pick(tuples[:, i], invert(b)))
        tuples[:, i] = b


def to_right_to_left(tuples: Array) -> Array:
    """Undo `Gluing.from_right_to_left` on each tuple."""
    result = tuples.copy()
    before = tuples[:, 1] if tuples.shape[1] > 1 else tuples[:, 0]
    for place in range(2, tuples.shape[1]):
        result[:, place] = relabel(tuples[:, place, None], before)[:, 0]
        before = pick(tuples[:, place], before)
    return result


def cycle_places(permutations: Array) -> tuple[Array, Array, Array]:
    """For each sheet: the least sheet of its cycle, the steps from it to there, and the cycle's length."""
    rows, degree = permutations.shape
    # A key holds the least sheet seen so far above the steps to it. Each round looks twice as far ahead.
    shift = degree.bit_length() + 1
    ahead = (permutations + np.arange(0, rows * degree, degree)[:, None]).ravel()
    key = np.tile(np.arange(degree, dtype=np.int32) << shift, rows)
    for doubling in range((degree - 1).bit_length()):
        key = np.minimum(key, key.take(ahead) + (1 << doubling))
        ahead = ahead.take(ahead)
    least = (key >> shift).reshape(rows, degree)
    steps = (key & ((1 << shift) - 1)).reshape(rows, degree)
    return least, steps, group_sizes(least)


def group_sizes(labels: Array) -> Array:
    """For each sheet, how many sheets of its row have its label. Labels are sheets."""
    rows, degree = labels.shape
    flat = labels + np.arange(0, rows * degree, degree)[:, None]
    return np.bincount(flat.ravel()).take(flat)


def breadth_first(tuples: Array, rows: Array, roots: Array) -> tuple[Array, Array]:
    """Number the orbit of each root in tuples[row] as `permutations.orbit` does.

    Returns the sheets in that order, and each sheet's number; past the orbit, the root and the degree.
    """
    _, points, degree = tuples.shape
    images = tuples.ravel()
    order = np.repeat(roots.astype(tuples.dtype), degree)
    names = np.full(len(order), degree, tuples.dtype)
    starts = np.arange(0, len(order), degree)
    tuple_starts = rows * (points * degree)
    names[starts + roots] = 0
    found = np.ones(len(roots), np.intp)
    for place in range(degree - 1):
        unfinished = (found > place) & (found < degree)
        if not unfinished.all():
            starts = starts[unfinished]
            tuple_starts = tuple_starts[unfinished]
            found = found[unfinished]
        if not len(found):
            break
        here = tuple_starts + order.take(starts + place)
        for point in range(points):
            image = images[point * degree :].take(here)
            new = np.flatnonzero(names.take(starts + image) == degree)
            start = starts.take(new)
            sheet = image.take(new)
            name = found.take(new)
            names[start + sheet] = name
            order[start + name] = sheet
            found[new] = name + 1
    return order.reshape(-1, degree), names.reshape(-1, degree)


def strings(rows: Array) -> Array:
    """Each row as one value, which can be compared and sorted."""
    flat = np.ascontiguousarray(rows).reshape(len(rows), int(np.prod(rows.shape[1:])))
    return flat.view(f"S{flat.shape[1] * flat.itemsize}").ravel()


def packed(rows: Array) -> list[bytes]:
    """The bytes of each row."""
    text = strings(rows)
    return text.view(f"V{text.itemsize}").tolist()
