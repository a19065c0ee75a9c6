"""The clique complex of pairwise comparisons: its triangles, cycles, operators and cohomology."""
