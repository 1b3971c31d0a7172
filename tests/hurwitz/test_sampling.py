from collections import Counter

import pytest
from scipy.stats import chisquare

import hurwitz
from hurwitz import Ramification, sampling


@pytest.mark.parametrize("ramification", ["[[1,3]^4]", "[[6]^2,[3^2]]", "[[1^2,2],[4],[2^2],[4],[1^2,2]]"])
@pytest.mark.parametrize("by_rejection", [False, True])
def test_sampling_is_uniform_over_classes(ramification, by_rejection, monkeypatch):
    if by_rejection:
        monkeypatch.setattr(sampling, "_MAX_SEARCHED", 0)
    classes = {gluing.canonical() for gluing in hurwitz.gluings(ramification)}
    drawn = hurwitz.sample(ramification, 60 * len(classes), seed=1)
    tally = Counter(gluing.canonical() for gluing in drawn)
    assert set(tally) == classes
    assert chisquare(list(tally.values())).pvalue > 0.001
    assert (
        drawn
        == hurwitz.sample(ramification, len(drawn), seed=1)
        != hurwitz.sample(ramification, len(drawn), seed=2)
    )


@pytest.mark.parametrize("ramification", ["[[31]^5]", "[[1^3,2]^60]", "[[1^3,9]^3]"])
def test_sampling_large_types(ramification):
    assert all(
        gluing.is_valid and gluing.type == Ramification.parse(ramification)
        for gluing in hurwitz.sample(ramification, 5)
    )
