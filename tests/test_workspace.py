import pytest

import persgp_core as pg
from pages.shared.workspace import Workspace
from persgp_core import Analysis, Settings, Window


def workspace_of(flu, sheet, **settings):
    return Workspace(Analysis(pg.load_study(flu.study.to_frame()[:50], sheet), flu.gene_sets, Settings(**settings)))


def test_proposed_pairs_stay_when_someone_is_left_out(flu):
    workspace = workspace_of(flu, flu.study.dataset.sheet.drop(columns="pair"))
    first, *others = pairs = workspace.analysis.study.pairs
    workspace.change_choices(dropped=(first.case,))
    assert workspace.analysis.study.pairs == tuple(others)
    workspace.change_choices(dropped=())
    assert workspace.analysis.study.pairs == pairs


def test_windows_follow_the_times_into_another_unit(flu):
    sheet = flu.study.dataset.sheet
    workspace = workspace_of(flu, sheet.assign(time=sheet["time"] + " h"), windows=(Window(48, 96),))
    workspace.view["analysis"] = "hours 48 to 96"
    workspace.change_choices(time_unit="days")
    assert (workspace.window.start, workspace.window.end) == pytest.approx((2, 4))


def test_undo_names_what_it_undoes(flu):
    workspace = Workspace(flu)
    for change in (
        lambda: None,
        lambda: workspace.change_settings(bf=6),
        lambda: workspace.change_choices(dropped=("P1",)),
    ):
        change()
        workspace.remember()
    assert workspace.history.change_towards(-1) == "Leave out"
    workspace.travel(-1)
    assert (workspace.history.change_towards(-1), workspace.analysis.study) == ("BF threshold 4 → 6", flu.study)
