"""Close-ups of an analysis, the personal view, and checks of how far it can be trusted."""
