"""The conformal shape of a cover at given branch points: its map to the plane, tau and j.

The steps are `points` (normalise them), `slits` (glue the sheets), `discs` (cover the sphere), `schwarz`
(solve for the harmonic map), `uniformisation` (make it conformal) and `torus` (tau, j and their errors).
"""
