"""Study -> scores and curves."""
