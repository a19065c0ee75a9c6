"""A user's own rating as a plain function, `rate(past, card, **parameters)`."""
