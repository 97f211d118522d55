"""Arrays, models, estimators, training and simulation on NumPy arrays, without flowgraphs."""
