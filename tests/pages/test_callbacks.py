import weakref

from pages.shared import controls
from pages.shared.workspace import Workspace


class Results:
    clicks = 0

    def click(self):
        self.clicks += 1


def test_a_callback_that_streamlit_keeps_does_not_keep_a_closed_study(monkeypatch):
    workspace, results = Workspace(), Results()
    monkeypatch.setattr(controls, "current_workspace", lambda: workspace)
    callback, watched = controls.guarded(results.click), weakref.ref(results)
    del results
    callback()
    assert watched().clicks == 1
    workspace.close()
    assert watched() is None
    callback()
