"""The next patient: new subjects against a study's controls. The study itself does not change."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.controls.healthy_range import check_range, own_genes, standings
from persgp_core.reading.datasets import Input, Inputs
from persgp_core.results.patients import PatientProfile, patient_profile
from persgp_core.runtime.arrays import Bools
from persgp_core.study.newcomers import NEW, with_newcomers

FOR_RESEARCH = "For research use only. This is not a diagnosis."


@dataclass(frozen=True)
class NewSubjects:
    pathways: pd.DataFrame  # by subject and pathway, every set: z, beyond, genes_beyond
    profiles: dict[str, PatientProfile]  # `other_cases` are the study's
    readings: Mapping[str, str]  # of the new files
    notes: tuple[str, ...]

    @property
    def genes(self) -> pd.DataFrame:
        """By subject and gene: those beyond the healthy range."""
        return pd.concat({name: profile.genes for name, profile in self.profiles.items()}, names=["subject"])


def score_subjects(analysis: Analysis, expression: Inputs, samples: Input) -> NewSubjects:
    """Place new subjects against the study's controls, over the whole time course.

    Args:
        analysis: The study and its settings.
        expression: The new samples, from the study's platform and on its scale.
        samples: Their sheet. It needs no group.

    Returns:
        Each subject's `pathways` and `genes`, and `notes` on the new files.
    """
    check_range(analysis.people())
    taking_part, threshold = analysis.participants(), analysis.settings.bf
    study = with_newcomers(analysis.study, taking_part.genes.features, expression, samples)
    priors = replace(analysis.settings.priors, length_scale=analysis.length_scale[0])
    joint = replace(analysis, study=study).with_settings(priors=priors, windows=())
    background = joint.sets_within(joint.participants().genes)
    standing = standings(joint.cache, joint.participants(), background, threshold)

    own_sets, is_case = analysis.sets_within(taking_part.genes), taking_part.people.is_case
    near_sets = standings(analysis.cache, taking_part, own_sets, threshold).near
    near_genes = own_genes(analysis.cache, taking_part).log_bf > threshold - 1
    tables, profiles = {}, {}
    for at, marked in enumerate(joint.people().names[: joint.people().cases]):
        name, profile = marked.removeprefix(NEW), patient_profile(joint, marked)
        profiles[name] = replace(
            profile,
            pathways=_among(profile.pathways, near_sets[:, is_case], own_sets.sets),
            genes=_among(profile.genes, near_genes[:, is_case], taking_part.genes.names),
        )
        columns = {"z": standing.z[:, at], "beyond": standing.beyond_in(at), "genes_beyond": standing.genes[:, at]}
        table = pd.DataFrame(columns, background.sets).sort_values("z", ascending=False, kind="stable")
        tables[name] = table.join(profiles[name].pathways[["other_cases", "genes"]].astype({"other_cases": "Int64"}))
    return NewSubjects(pd.concat(tables, names=["subject"]), profiles, study.readings, study.notes)


def _among(table: pd.DataFrame, near_in_cases: Bools, names: pd.Index) -> pd.DataFrame:
    cases = pd.Series(near_in_cases.sum(axis=1), names).reindex(table.index, fill_value=0)
    return table.assign(other_cases=cases, only_here=(cases == 0) & (table["other_controls"] == 0))
