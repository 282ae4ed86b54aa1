"""Linear mixed models in batches, for LMMS and TcGSA."""
