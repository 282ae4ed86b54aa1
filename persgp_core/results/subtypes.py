"""Do the patients fall into subtypes, by which pathways they disturb?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.controls.healthy_range import own_genes, standings
from persgp_core.controls.patterns import own_weights
from persgp_core.controls.set_scores import Strata
from persgp_core.controls.subtypes import LEAST_STABILITY, MOST_BETWEEN, SMALLEST_GROUP, Grouping, group_cases
from persgp_core.errors import InputError, counted, listing
from persgp_core.pathways.hits import CONTROLS
from persgp_core.pathways.names import readable
from persgp_core.results.themes import themes_of
from persgp_core.runtime.steps import step
from persgp_core.settings import Window

FEWEST_CASES = 20
UNGROUPED, HEALTHY = "no group", "controls"
_MOST_THEMES = 100


@dataclass(frozen=True)
class Subtypes:
    """The groups are called subtypes only if they `survive`."""

    survive: bool
    patients: pd.DataFrame  # by subject: subtype, and pc1 and pc2, which map the profiles
    groups: pd.DataFrame  # by subtype, largest first: cases, stability, and the pathway that sets it apart
    shares: pd.DataFrame  # pathways x subtypes, then the controls: the share beyond the range. The telling ones first
    sentence: str


@step
def patient_subtypes(analysis: Analysis, window: Window | None = None) -> Subtypes:
    """Group the cases by which of the confirmed themes they disturb.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.

    Returns:
        Whether the groups `survive` resampling, the tables `patients`, `groups` and `shares`, and a `sentence`.
    """
    people, threshold = analysis.people(window), analysis.settings.bf
    if people.cases < FEWEST_CASES:
        raise InputError(f"Subtypes need {FEWEST_CASES} cases, and this analysis has {people.cases}.")
    taking_part, hits = analysis.participants(window), analysis.listed_hits(window, CONTROLS).index
    background = analysis.sets_within(taking_part.genes)
    everywhere = standings(analysis.cache, taking_part, background, threshold)
    # A subtype's pathway is far out in its own cases, while the best over all cases is a broad set that spans subtypes.
    height = np.quantile(everywhere.z[background.sets.get_indexer(hits)][:, people.is_case], 0.9, axis=1)
    themes = themes_of(analysis, window, CONTROLS, hits[np.argsort(-height, kind="stable")])
    leaders = pd.Index(themes.leaders.unique()[:_MOST_THEMES], name="pathway")
    rows = background.sets.get_indexer(leaders)
    beyond, z = everywhere.of_sets(rows).beyond, everywhere.z[rows]
    grouped = people.is_case & beyond.any(axis=0)
    if grouped.sum() < 2 * SMALLEST_GROUP:
        raise InputError(
            f"Only {counted(grouped.sum(), 'case has', 'cases have')} a confirmed pathway beyond the healthy range, "
            "too few to group. A lower BF threshold may give more."
        )
    own = own_genes(analysis.cache, taking_part)
    weights = own_weights(Strata(own.strata), own.log_bf, threshold)
    healthy = weights[:, ~people.is_case].mean(axis=1)
    grouping = group_cases(background.members[rows], weights[:, grouped], healthy, analysis.settings.seed)

    kind = "subtype" if grouping.survives else "group"
    names = pd.Index([f"{kind} {label + 1}" for label in range(grouping.labels.max() + 1)], name="subtype")
    subjects = pd.Index(people.names, name="subject")
    patients = pd.DataFrame(grouping.places, subjects[grouped], ["pc1", "pc2"]).assign(subtype=names[grouping.labels])
    patients = patients[["subtype", "pc1", "pc2"]].reindex(subjects[people.is_case]).fillna({"subtype": UNGROUPED})
    membership = patients["subtype"].reindex(subjects, fill_value=HEALTHY)
    shares = pd.DataFrame(beyond.T, subjects, leaders).groupby(membership).mean().T[[*names, HEALTHY]]
    shares, telling = _telling_first(shares, pd.DataFrame(z.T, subjects, leaders).groupby(membership).median().T[names])
    columns = {"cases": np.bincount(grouping.labels), "stability": grouping.stability, "pathway": telling}
    groups = pd.DataFrame(columns, names)
    return Subtypes(grouping.survives, patients, groups, shares, _sentence(grouping, groups, people.cases))


def _telling_first(shares: pd.DataFrame, z: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Each group in turn gives the pathway in which its median `z` most exceeds the others'. Also each one's first."""
    lead = pd.DataFrame({name: z[name] - z.drop(columns=name).mean(axis=1).fillna(0) for name in z})
    turns = lead.rank(ascending=False, method="first").min(axis=1)
    return shares.loc[turns.sort_values(kind="stable").index], [str(lead[name].idxmax()) for name in lead]


def _sentence(grouping: Grouping, groups: pd.DataFrame, cases: int) -> str:
    rest = cases - len(grouping.labels)
    others = (
        f" {counted(rest, 'case has', 'cases have')} no confirmed pathway beyond the healthy range." if rest else ""
    )
    if grouping.survives:
        each = [f"{readable(name)} in {count}" for count, name in zip(groups["cases"], groups["pathway"], strict=True)]
        found = f"The cases fall into {len(groups)} subtypes that survive resampling."
        return f"{found} They are marked by {listing(each, 6)}.{others}"
    reason = f"has a group of under {SMALLEST_GROUP} cases"
    if grouping.stability.min() < LEAST_STABILITY:
        reason = f"does not survive resampling (stability {grouping.stability.min():.2f}; it takes {LEAST_STABILITY})"
    elif grouping.between > MOST_BETWEEN:
        reason = "cuts through a continuum, with no gap between the groups"
    return f"No subtypes: the best grouping of the cases {reason}.{others}"
