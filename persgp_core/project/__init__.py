"""Projects: a study with its gene sets, settings and pins, in a file that reopens."""
