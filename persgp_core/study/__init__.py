"""Tables and the user's choices -> Study: scale, pairing, genes, quality and simulation."""
