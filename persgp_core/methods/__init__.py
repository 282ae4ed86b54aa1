"""Other methods on the same study. Each takes an `Analysis` and shares its cache."""
