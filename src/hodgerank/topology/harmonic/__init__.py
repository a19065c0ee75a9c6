"""The split of a residual into its curl and harmonic parts."""
