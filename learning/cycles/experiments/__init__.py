"""The two experiments, shape correspondence and networks between views, and their parts."""
