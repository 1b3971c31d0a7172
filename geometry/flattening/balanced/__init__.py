"""The balanced map: a bijection under which every face has one copy that is large enough.

`energy` says what is minimised, `importance` which copies count, `insertion` how a vertex joins the map
and `descent` how it then moves. `start` maps a coarse base, `levels` takes that map to the whole surface,
and `balance` runs the two.
"""
