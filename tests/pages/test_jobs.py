import gc
import weakref
from concurrent.futures import CancelledError

import numpy as np

from pages.shared.jobs import Job
from pages.shared.workspace import Workspace
from persgp_core import Peep, PeepSettings
from persgp_core.runtime.work import report

ARRAYS_IN_USE = weakref.WeakValueDictionary()


def test_a_job_answers_for_the_analysis_that_it_was_given(small):
    """A run that began before the slider moved must not leave its result under the new threshold."""
    workspace = Workspace(small.with_settings(bf=9))
    late = workspace.job("slot", Job(small.threshold, ()))
    assert late.outcome.result(timeout=30) == 4
    assert workspace.job("slot", Job(workspace.analysis.threshold, ())).outcome.result(timeout=30) == 9


def test_a_methods_job_outlives_only_the_settings_that_it_does_not_use(small):
    job = Job(Peep(small).pool, ())
    assert not job.is_outdated_by(small.with_settings(bf=9))
    assert job.is_outdated_by(small.with_settings(peep=PeepSettings(3)))


def work_with_an_array():
    ARRAYS_IN_USE["scratch"] = scratch = np.zeros(10)
    report("Working", 0.5)
    return scratch.sum()


def test_a_cancelled_job_frees_its_arrays_without_a_collection():
    job = Job(work_with_an_array, ())
    job.cancel()
    gc.disable()
    try:
        job.start()
        assert isinstance(job.outcome.exception(timeout=30), CancelledError)
        assert not ARRAYS_IN_USE
    finally:
        gc.enable()
