"""A trained estimator, its parts and its file."""
