"""The commands of `persgp`, a module each, and what they share."""
