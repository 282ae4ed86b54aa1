"""Results -> Altair charts, in one theme. Pages and reports use the same ones."""
