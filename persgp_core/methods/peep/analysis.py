"""PEEP on a study: the cached steps and their tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from persgp_core.errors import InputError, counted
from persgp_core.methods.base import MethodRun, representatives
from persgp_core.methods.peep.classification import Classification, cross_validate
from persgp_core.methods.peep.moderated_t import moderated_t
from persgp_core.methods.peep.profiles import Snapshot, chance_tail, disease_pool, snapshot_of, thresholds, z_scores
from persgp_core.pathways.fisher import overlap_p
from persgp_core.reading.choices import CASE, CONTROL
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.steps import step
from persgp_core.settings import PeepSettings
from persgp_core.study.genes import Background, GeneMap
from persgp_core.study.records import Measurements

LEVEL = 0.05
GROUPWISE_FDR = 0.2
FEWEST_ENRICHED = 3


@dataclass(frozen=True)
class _Scores:
    snapshot: Snapshot
    z: Floats  # (subjects, features)
    references: np.ndarray  # per feature: the controls behind a case's z
    genes: GeneMap  # those that are tested, each with one feature


class Peep(MethodRun):
    """Everything but `z` is about genes, each through its brightest feature.

    Args:
        analysis: The study. Of its settings, `peep`, `seed` and `min_size` are used.
    """

    key = "peep"

    @property
    def settings(self) -> PeepSettings:
        return self.analysis.settings.peep

    @cached_property
    def _scores(self) -> _Scores:
        settings, analysis = self.settings, self.analysis
        snapshot, z, references = _z(self.cache, analysis.study.measurements, settings.start, settings.end)
        tested = ~np.isnan(z).any(axis=0) if settings.as_published else ~np.isnan(z[snapshot.is_case]).all(axis=0)
        if not tested.any():
            raise InputError("No feature varies among 3 or more controls, so there are no z-scores. Check the values.")
        return _Scores(snapshot, z, references, analysis.gene_map(tested & representatives(analysis)))

    @property
    def groups(self) -> "pd.Series[str]":
        snapshot = self._scores.snapshot
        return pd.Series([CASE if case else CONTROL for case in snapshot.is_case], snapshot.subjects, name="group")

    def z(self) -> pd.DataFrame:
        """Features x subjects. Each control is left out of its own reference."""
        return pd.DataFrame(self._scores.z.T, self.analysis.study.features, self.groups.index)

    def gene_z(self) -> pd.DataFrame:
        genes = self._scores.genes
        return pd.DataFrame(self._scores.z[:, genes.features].T, genes.names, self.groups.index)

    def threshold_summary(self) -> dict[str, float]:
        """For a case: the |z| used, and the share of unchanged genes that pass the nominal and the used threshold."""
        controls, nominal = int((self.groups == CONTROL).sum()), self.settings.threshold
        used = float(thresholds(self.settings, np.array(controls)))
        nominal_share, used_share = [
            float(2 * stdtr(controls - 1, -z / np.sqrt(1 + 1 / controls))) for z in (nominal, used)
        ]
        return {
            "nominal": nominal,
            "used": used,
            "intended_share": float(2 * ndtr(-nominal)),
            "nominal_share": nominal_share,
            "used_share": used_share,
        }

    def notes(self) -> list[str]:
        scores = self._scores
        untested = len(self.analysis.gene_map().names) - len(scores.genes.names)
        notes = list(scores.snapshot.notes)
        if untested and self.settings.as_published:
            notes.append(f"Left out {counted(untested, 'gene')} with a missing z-score.")
        elif untested:
            notes.append(
                f"Left out {counted(untested, 'gene')} with under 3 controls measured, or no variation among them."
            )
        return notes

    @cached_property
    def _profiles(self) -> Bools:
        """(subjects, genes)."""
        scores = self._scores
        references = scores.references[scores.genes.features]
        limits = np.array([thresholds(self.settings, references - 1), thresholds(self.settings, references)])
        return np.asarray(np.abs(scores.z[:, scores.genes.features]) >= limits[scores.snapshot.is_case.astype(int)])

    def profiles(self) -> pd.DataFrame:
        """Genes x subjects: True where perturbed."""
        return pd.DataFrame(self._profiles.T, self._scores.genes.names, self.groups.index)

    def _of(self, group: str) -> Bools:
        return self._profiles[(self.groups == group).to_numpy()]

    @property
    def pool_threshold(self) -> int:
        """X: the number of cases that chance gives no gene."""
        return disease_pool(self._of(CASE), self._profiles.shape[1])[0]

    def genes(self) -> pd.DataFrame:
        """By gene, the most shared first: feature, cases and controls that perturb it, the group-wise test."""
        genes = self._scores.genes

        groupwise = _groupwise(
            self.cache, self.analysis.study.measurements, self.settings.start, self.settings.end, genes
        )
        counts = {
            "feature": self.analysis.study.features[genes.features],
            "cases": self._of(CASE).sum(axis=0),
            "controls": self._of(CONTROL).sum(axis=0),
        }
        table = pd.concat([pd.DataFrame(counts, genes.names), groupwise], axis=1)
        return table.iloc[np.lexsort((table["p"], -table["cases"]))]

    def pool(self) -> pd.DataFrame:
        genes = self.genes()
        return genes[genes["cases"] >= max(self.pool_threshold, 1)]

    def subjects(self) -> pd.DataFrame:
        """By subject: group, genes perturbed, and its share of the pool and of the group-wise DE genes."""
        profiles, genes = self.profiles(), self.genes()
        shares = {"share_of_pool": self.pool().index, "share_of_groupwise": genes.index[genes["fdr"] <= GROUPWISE_FDR]}
        table = pd.DataFrame({"group": self.groups, "perturbed": profiles.sum()})
        return table.assign(
            **{name: profiles.loc[chosen].sum() / max(len(chosen), 1) for name, chosen in shares.items()}
        )

    def overlaps(self) -> pd.DataFrame:
        """For each two subjects of a group: shared genes, Jaccard index, Fisher's p, and its Bonferroni verdict."""
        tables = []
        for group in (CASE, CONTROL):
            profiles, names = self._of(group).astype(np.float32), self.groups.index[self.groups == group]
            shared, (one, other) = (profiles @ profiles.T).astype(int), np.triu_indices(len(names), 1)
            sizes, both = shared.diagonal(), shared[one, other]
            p = overlap_p(both, sizes[one], sizes[other], profiles.shape[1])
            columns = {"shared": both, "jaccard": both / np.maximum(sizes[one] + sizes[other] - both, 1), "p": p}
            tables.append(
                pd.DataFrame(
                    {
                        "group": group,
                        "subject": names[one],
                        "other": names[other],
                        **columns,
                        "significant": p * len(p) <= LEVEL,
                    }
                )
            )
        return pd.concat(tables, ignore_index=True)

    def sharing(self) -> pd.DataFrame:
        """Per group and number of subjects: the genes perturbed in that many, observed and by chance."""
        tables = []
        for group in (CASE, CONTROL):
            profiles = self._of(group)
            observed = np.bincount(profiles.sum(axis=0), minlength=len(profiles) + 1)
            expected = -np.diff(chance_tail(profiles, profiles.shape[1]))
            tables.append(
                pd.DataFrame(
                    {"group": group, "subjects": np.arange(len(observed)), "observed": observed, "expected": expected}
                )
            )
        return pd.concat(tables, ignore_index=True)

    def background(self) -> Background:
        return self.analysis.sets_within(self._scores.genes)

    @step
    def subject_pathways(self) -> pd.DataFrame:
        """Pathways x subjects: Fisher's p."""

        background, profiles = self.background(), self._profiles
        p = overlap_p(
            background.overlaps(profiles.T), background.sizes[:, None], profiles.sum(axis=1), profiles.shape[1]
        )
        return pd.DataFrame(p, background.sets, self.groups.index)

    @step
    def pathways(self) -> pd.DataFrame:
        """By pathway, best first: the cases and controls enriched in it (Bonferroni), the mean Jaccard index of
        those cases' genes within it, and the p that three cases reach. A hit is enriched in three cases.
        """

        background, p, is_case = (
            self.background(),
            self.subject_pathways().to_numpy(),
            (self.groups == CASE).to_numpy(),
        )
        enriched, fewest = p * len(p) <= LEVEL, min(FEWEST_ENRICHED, is_case.sum())
        cases, jaccard = enriched[:, is_case].sum(axis=1), np.full(len(p), np.nan)
        for row in np.flatnonzero(cases > 1).tolist():
            inside = self._profiles[np.ix_(enriched[row] & is_case, background.genes_in(background.sets[row]))].astype(
                float
            )
            shared = inside @ inside.T
            jaccard[row] = (shared / (np.add.outer(shared.diagonal(), shared.diagonal()) - shared))[
                np.triu_indices(len(shared), 1)
            ].mean()
        columns = {
            "size": background.sizes,
            "cases": cases,
            "controls": enriched[:, ~is_case].sum(axis=1),
            "jaccard": jaccard,
        }
        table = pd.DataFrame(
            columns | {"p": np.sort(p[:, is_case])[:, fewest - 1], "hit": cases >= fewest}, background.sets
        )
        return table.iloc[np.lexsort((table["p"], -cases))]

    @step
    def classification(self) -> Classification:
        snapshot = self._scores.snapshot

        # Not `_scores.genes`: which genes are testable depends on who is held out.
        values = np.ascontiguousarray(snapshot.values[:, representatives(self.analysis)])
        return cross_validate(values, snapshot.is_case, self.settings, self.analysis.settings.seed)


@step
def _z(cache: Cache, study: Measurements, start: float | None, end: float | None) -> tuple[Snapshot, Floats, Ints]:
    snapshot = snapshot_of(study, start, end)
    controls = snapshot.values[~snapshot.is_case]
    of_cases, references = z_scores(snapshot.values[snapshot.is_case], controls)
    return snapshot, np.vstack([of_cases, z_scores(controls, controls, leave_out=True)[0]]), references


@step
def _groupwise(
    cache: Cache, study: Measurements, start: float | None, end: float | None, genes: GeneMap
) -> pd.DataFrame:
    snapshot, _, _ = _z(cache, study, start, end)
    values = snapshot.values[:, genes.features]
    return moderated_t(values[snapshot.is_case], values[~snapshot.is_case]).set_axis(genes.names)
