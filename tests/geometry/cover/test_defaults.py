"""The shipped shortlists of gluings."""

import hurwitz
from geometry.cover.defaults import measured_types, rank_gluings
from geometry.cover.gluings import shortlist


def test_every_measured_type_has_a_valid_shortlist():
    for ramification in measured_types():
        assert shortlist(ramification)
        assert all(gluing.is_valid and gluing.type == ramification for gluing in shortlist(ramification))


def test_a_shortlist_regenerates():
    ramification = hurwitz.Ramification.parse("[[1,3]^4]")
    assert rank_gluings(ramification).shortlist[0] == str(shortlist(ramification)[0])
