"""From covariances to directions, and from directions to tracks."""
