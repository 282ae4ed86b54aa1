"""This installation's version, and where it keeps the dashboard and the bundled data."""

from pathlib import Path

VERSION = "1.0.0"

_PARENT = Path(__file__).resolve().parents[2]
# A wheel moves app.py, pages/ and sample_data/ into one folder, to keep site-packages tidy.
ROOT = _PARENT / "persgp_dashboard" if (_PARENT / "persgp_dashboard").is_dir() else _PARENT
SAMPLE_DATA = ROOT / "sample_data"
