"""The clique complex of pairwise comparisons: its triangles, cycles, coboundary operators and cohomology."""
