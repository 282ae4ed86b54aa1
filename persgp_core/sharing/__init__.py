"""Pins, the report, slides, the workbook and project files."""
