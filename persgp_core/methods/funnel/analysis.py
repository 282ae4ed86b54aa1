"""FUNNEL on a study: the cached fit of each subject, and the tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from persgp_core.errors import InputError, counted, listing
from persgp_core.methods.base import MethodRun, representatives
from persgp_core.methods.funnel import rank_test
from persgp_core.methods.funnel.curves import Smoother, eigenfunctions
from persgp_core.methods.funnel.f_statistic import f_statistics
from persgp_core.methods.funnel.weights import gene_weights
from persgp_core.pathways.fisher import combined_p
from persgp_core.runtime.arrays import Floats, observed_mean
from persgp_core.runtime.cache import Arrays, Cache
from persgp_core.runtime.steps import step, stored_step
from persgp_core.runtime.work import in_turn
from persgp_core.settings import FunnelSettings
from persgp_core.study.genes import Background

FEWEST_TIMES = 5
LEVEL = 0.05


@dataclass(frozen=True)
class Series:
    """One subject's usable genes, standardised."""

    visits: Floats
    genes: Floats  # (genes, times)
    background: Background
    left_out: dict[str, int]  # by reason

    @property
    def times(self) -> Floats:
        return np.asarray((self.visits - self.visits[0]) / np.ptp(self.visits))


@dataclass(frozen=True)
class _Fit:
    background: Background
    left_out: dict[str, int]
    arrays: Arrays  # f, weights (as `background.members.data`), p, p_unweighted, rho


class Funnel(MethodRun):
    """Each gene enters through its brightest feature.

    Args:
        analysis: The study. Of its settings, `funnel`, `seed` and `min_size` are used.
    """

    key = "funnel"

    @property
    def settings(self) -> FunnelSettings:
        return self.analysis.settings.funnel

    def series(self, subject: str) -> Series:
        study, usable = self.analysis.study, representatives(self.analysis).copy()
        own = study.columns_of[subject]
        visits = np.unique(study.times[own])
        if not study.has_time or len(visits) < FEWEST_TIMES:
            count = len(visits) if study.has_time else 0
            raise InputError(f"FUNNEL needs {FEWEST_TIMES} different times of a subject, and this one has {count}.")
        values = np.array([observed_mean(study.values.T[own[study.times[own] == visit]], axis=0) for visit in visits])
        reasons = {
            "with a missing value": np.isnan(values).any(axis=0),
            "that are constant": np.ptp(values, axis=0) < 1e-10,
        }
        if self.settings.smallest_iqr:
            reasons["under the IQR filter"] = (
                np.ptp(np.quantile(values, [0.25, 0.75], axis=0), axis=0) < self.settings.smallest_iqr
            )
        left_out = {}
        for reason, failing in reasons.items():
            left_out[reason] = int((usable & failing).sum())
            usable &= ~failing
        if usable.sum() < 10:
            raise InputError("Under 10 genes are complete, vary, and pass the IQR filter. Lower the filter.")
        background = self.analysis.sets_within(self.analysis.gene_map(usable))
        genes = values[:, background.genes.features].T
        return Series(
            visits,
            (genes - genes.mean(axis=1, keepdims=True)) / genes.std(axis=1, ddof=1, keepdims=True),
            background,
            left_out,
        )

    def _fit(self, subject: str) -> _Fit:
        series = self.series(subject)
        arrays = _tested(self.cache, series, self.settings.as_published, self.analysis.settings.seed)
        return _Fit(series.background, series.left_out, arrays)

    @cached_property
    def _fits(self) -> dict[str, _Fit]:
        fits, _ = self._fit_all()
        return fits

    @step
    def _fit_all(self) -> tuple[dict[str, _Fit], list[str]]:
        if not self.analysis.study.has_time:
            raise InputError("This study has no times, so FUNNEL has no curves to fit. PEEP works without them.")
        study = self.analysis.study
        if unknown := [subject for subject in self.settings.subjects if subject not in study.columns_of]:
            raise InputError(f"There is no subject {listing(unknown)}. The study has {listing(study.columns_of)}.")
        chosen = [
            str(name)
            for name in study.subjects["group"].sort_values(kind="stable").index
            if name in (self.settings.subjects or study.columns_of)
        ]
        fits: dict[str, _Fit] = {}
        refused: dict[str, list[str]] = {}

        def attempt(subject: str) -> None:
            try:
                fits[subject] = self._fit(subject)
            except InputError as error:
                refused.setdefault(str(error), []).append(subject)

        in_turn("FUNNEL, subject by subject", attempt, chosen)
        notes = [f"{listing(subjects)}: {reason}" for reason, subjects in refused.items()]
        if not fits:
            raise InputError(notes[0])
        for reason, counts in pd.DataFrame([fit.left_out for fit in fits.values()]).items():
            if counts.any():
                notes.append(f"Left out genes {reason}: up to {counted(counts.max(), 'gene')} in a subject.")
        return fits, notes

    def notes(self) -> list[str]:
        _, notes = self._fit_all()
        return notes

    def genes(self) -> pd.DataFrame:
        """By subject and gene: F."""
        tables = {
            name: pd.DataFrame({"F": fit.arrays["f"]}, fit.background.genes.names) for name, fit in self._fits.items()
        }
        return pd.concat(tables, names=["subject"])

    def _weight_matrix(self, fit: _Fit) -> sparse.csr_array:
        members = fit.background.members
        return sparse.csr_array((fit.arrays["weights"], members.indices, members.indptr), members.shape)

    def weights(self) -> pd.DataFrame:
        """subject, pathway, gene, weight: those above zero."""
        tables = []
        for subject, fit in self._fits.items():
            entries = self._weight_matrix(fit).tocoo()
            kept = entries.data > 0
            names = {
                "pathway": fit.background.sets[entries.row[kept]],
                "gene": fit.background.genes.names[entries.col[kept]],
            }
            tables.append(pd.DataFrame({"subject": subject, **names, "weight": entries.data[kept]}))
        return pd.concat(tables, ignore_index=True)

    def genes_of(self, pathway: str) -> pd.DataFrame:
        """By gene of the set, strongest first: its median F in each group."""
        genes = self.genes().reset_index()
        genes = genes[genes["gene"].str.upper().isin(self.analysis.study_sets[pathway])]
        groups = "F in " + genes["subject"].map(self.analysis.study.subjects["group"]) + "s"
        table = genes.groupby(["gene", groups])["F"].median().unstack().rename_axis(columns=None)
        return table.sort_values(table.columns[0], ascending=False)

    def weights_of(self, gene: str) -> pd.DataFrame:
        """The gene's sets x subjects; NaN where the gene or the set was left out."""
        columns, gene = {}, self.analysis.gene_named(gene)
        for subject, fit in self._fits.items():
            column = np.flatnonzero(fit.background.genes.keys == gene.upper())
            sets = np.flatnonzero(fit.background.members[:, column].sum(axis=1))
            columns[subject] = pd.Series(
                self._weight_matrix(fit)[:, column].sum(axis=1)[sets], fit.background.sets[sets]
            )
        table = pd.DataFrame(columns)
        if table.empty:
            raise InputError(
                f"{gene} is in none of the tested sets, or was left out in every subject. Try another gene."
            )
        return table.iloc[np.argsort(-table.mean(axis=1).to_numpy(), kind="stable")].rename_axis("pathway")

    def example_gene(self) -> str:
        """A gene of a few sets, with a high F."""
        fit = next(iter(self._fits.values()))
        sets = fit.background.members.sum(axis=0)
        return str(fit.background.genes.names[np.lexsort((fit.arrays["f"], sets > 0, (sets > 1) & (sets <= 8)))[-1]])

    def subjects(self) -> pd.DataFrame:
        """By subject and pathway: size, the sum of its weights, p, and p_unweighted (CAMERA)."""
        tables = {
            name: pd.DataFrame(
                {
                    "size": fit.background.sizes,
                    "weight": self._weight_matrix(fit).sum(axis=1),
                    "p": fit.arrays["p"],
                    "p_unweighted": fit.arrays["p_unweighted"],
                },
                fit.background.sets,
            )
            for name, fit in self._fits.items()
        }
        return pd.concat(tables, names=["subject"])

    def p_values(self, column: str = "p") -> pd.DataFrame:
        """Pathways x subjects."""
        return pd.DataFrame(
            {name: pd.Series(fit.arrays[column], fit.background.sets) for name, fit in self._fits.items()}
        ).rename_axis("pathway")

    def pathways(self) -> pd.DataFrame:
        """By group and pathway, best first: subjects with p under 0.05, and Fisher's combination with Bonferroni."""
        p, unweighted, tables = self.p_values(), self.p_values("p_unweighted"), {}
        groups = self.analysis.study.subjects["group"][p.columns]
        for group in groups.unique():
            own = groups.index[groups == group]
            table = pd.DataFrame({"subjects": (p[own] < LEVEL).sum(axis=1), "p": combined_p(p[own].to_numpy())})
            table["bonferroni"] = (table["p"] * table["p"].count()).clip(upper=1)
            tables[group] = (
                table.assign(p_unweighted=combined_p(unweighted[own].to_numpy()))
                .dropna()
                .sort_values("p", kind="stable")
            )
        return pd.DataFrame(pd.concat(tables, names=["group"]))

    def gene_among_sets(self, subject: str, gene: str, most: int = 4) -> pd.DataFrame:
        """pathway, weight, line, time, value: the gene's points and curve, and its top sets' eigenfunctions."""
        gene = self.analysis.gene_named(gene)
        weights, series = self.weights_of(gene)[subject].dropna().nlargest(most), self.series(subject)
        if weights.empty:
            raise InputError(f"{gene} was left out in {subject}. Choose another subject.")
        smoother, grid = Smoother.at(series.times), np.linspace(0, 1, 40)
        curves, row = series.genes @ smoother.to_coordinates, list(series.background.genes.keys).index(gene.upper())
        functions = eigenfunctions(series.background.members[series.background.sets.get_indexer(weights.index)], curves)
        tables = []
        for (pathway, weight), own in zip(weights.items(), functions, strict=True):
            # An eigenfunction's sign means nothing, so each is turned towards the gene.
            lines = smoother.evaluate(
                np.vstack([curves[row], own * np.where(own @ curves[row] < 0, -1, 1)[:, None]]), grid
            )
            drawn = pd.DataFrame(
                lines.T,
                pd.Index(series.visits[0] + grid * np.ptp(series.visits), name="time"),
                ["gene", "first", "second", "third"],
            )
            points = pd.DataFrame({"line": "samples", "time": series.visits, "value": series.genes[row]})
            tables.append(
                pd.concat([drawn.melt(var_name="line", ignore_index=False).reset_index(), points]).assign(
                    pathway=str(pathway), weight=weight
                )
            )
        return pd.concat(tables, ignore_index=True)


@stored_step
def _tested(cache: Cache, series: Series, as_published: bool, seed: int) -> Arrays:
    members, degrees = series.background.members, len(series.visits) - 1
    f, curves = f_statistics(series.times, series.genes), series.genes @ Smoother.at(series.times).to_coordinates
    weights, rho = gene_weights(members, curves), rank_test.mean_correlation(members, series.genes)
    if as_published:
        p = rank_test.published_p(weights, f, rho, degrees)
    else:
        p = rank_test.calibrated_p(members, weights, curves, f, rho, degrees, seed)
    unweighted = rank_test.published_p(members, f, rho if as_published else max(rho, 0), degrees)
    return {"f": f, "weights": weights.data, "p": p, "p_unweighted": unweighted, "rho": np.array(rho)}
