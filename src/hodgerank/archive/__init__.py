"""The reproducibility archive: packing a study into one file, and running it again from that."""
