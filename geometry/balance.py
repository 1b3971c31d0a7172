"""The balanced map: Tutte weights under which every face has one copy that is large enough."""

import numpy as np

from geometry.arrays import Complexes
from geometry.tutte import TutteSystem


def balance(system: TutteSystem, points: Complexes) -> Complexes:
    return points
