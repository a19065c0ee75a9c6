"""The names that the rater gives, and by which the forecaster finds what it needs."""

RATING = "form"
HOME = "home"  # a factor of every match whose results say who was at home

# These start the names of the features that only a match has: those of a side, and of the draw.
OF_MATCH = "match."
OF_DRAW = "match.draw."
OF_TOTAL = "match.total."  # these are for the forecast of the scores alone
USUAL_TOTAL = "match.total.usual"  # that of average sides; the others are differences from it
