"""Study -> how people differ, and the test against controls. docs/controls.md describes the model."""
