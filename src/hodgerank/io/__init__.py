"""Reading and writing files: tables, pairwise results and HDF5."""
