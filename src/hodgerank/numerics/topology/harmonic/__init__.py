"""An exact basis for a complex's holes, on which `laplacian.projection` finds harmonic flows."""
