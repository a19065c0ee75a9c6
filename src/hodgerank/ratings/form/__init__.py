"""The `form` rating: ridge least squares on the differences within races, and a forecast made from it."""
