from pages.shared.jobs import Job
from pages.shared.workspace import Workspace
from persgp_core import Peep, PeepSettings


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
