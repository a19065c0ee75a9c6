"""The forecast of `form`: from the features of its rater to chances of winning."""
