"""An exact basis for the holes of a complex, on which `laplacian.projection` finds the harmonic part of a flow."""
