"""Pack a study into one archive, and reproduce it from that."""
