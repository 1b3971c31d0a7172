"""Parts of the two experiments, `learning.cycles.correspondence` and `learning.cycles.views`."""
