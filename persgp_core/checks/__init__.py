"""How far the results can be trusted, and when they arise."""
