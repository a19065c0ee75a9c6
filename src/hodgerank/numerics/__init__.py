"""Graphs, solvers and compiled kernels. Nothing here knows of sport or votes."""
