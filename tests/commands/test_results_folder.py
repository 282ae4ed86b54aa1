from pathlib import Path

import pytest

from persgp_core import InputError
from persgp_core.commands.results_folder import write_run

SUMMARY = {"versions": {"persgp": "1"}}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "summary.json"}


def test_a_second_run_replaces_the_first_and_leaves_the_users_files(tmp_path):
    (tmp_path / "mine.txt").write_bytes(b"mine")
    write_run(tmp_path, {"pairs.csv": b"1", "slides.pptx": b"1", "edited.csv": b"1"}, SUMMARY, [])
    (tmp_path / "edited.csv").write_bytes(b"edited")
    write_run(tmp_path, {"pairs.csv": b"2"}, SUMMARY, [])
    assert contents(tmp_path) == {"mine.txt": b"mine", "pairs.csv": b"2", "edited.csv": b"edited"}


@pytest.mark.parametrize("is_input", [False, True])
def test_the_users_file_or_an_input_is_never_overwritten(tmp_path, is_input):
    if is_input:
        write_run(tmp_path, {"pairs.csv": b"sheet"}, SUMMARY, [])
    (tmp_path / "pairs.csv").write_bytes(b"sheet")
    with pytest.raises(InputError, match=r"already holds pairs\.csv"):
        write_run(tmp_path, {"bf.csv": b"2", "pairs.csv": b"2"}, SUMMARY, [str(tmp_path / "pairs.csv")] * is_input)
    assert contents(tmp_path) == {"pairs.csv": b"sheet"}


def test_a_file_that_is_open_elsewhere_leaves_the_first_run_whole(tmp_path, monkeypatch):
    write_run(tmp_path, {"a.csv": b"1", "b.csv": b"1"}, SUMMARY, [])
    replace = Path.replace

    def as_on_windows(source, target):
        if "b.csv" in (source.name, target.name):
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(InputError, match="Close its files"):
        write_run(tmp_path, {"a.csv": b"2", "b.csv": b"2"}, SUMMARY, [])
    assert contents(tmp_path) == {"a.csv": b"1", "b.csv": b"1"}
