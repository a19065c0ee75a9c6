"""The ratings that a study can compute, behind one interface."""
