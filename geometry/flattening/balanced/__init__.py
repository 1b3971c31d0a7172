"""The balanced map: a bijection under which every face has one copy that is large enough.

`energy` says what is minimised, `importance` which copies count, `insertion` how a vertex joins the map,
and `levels` takes the map from a coarse base to the whole surface.
"""
