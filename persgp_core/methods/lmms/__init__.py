"""LMMS: linear mixed model splines for each feature (Straube et al. 2015)."""
