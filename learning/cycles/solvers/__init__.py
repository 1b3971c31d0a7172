"""The weight program, Equations (3)-(4), and its solvers."""
