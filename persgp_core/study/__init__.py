"""Files -> Study: readers, sample sheet, transforms, pairing, simulation."""
