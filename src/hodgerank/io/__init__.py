"""Read and write files: tables, pairwise results, YAML and HDF5."""
