"""Everything that a user can tune, each declared once. The command line reads this, so it imports nothing heavy."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from persgp_core.errors import InputError
from persgp_core.runtime.declarations import Declared, setting

TIME_COURSE = "time-course"


@dataclass(frozen=True)
class Window:
    """A stretch of time, both ends included.

    Args:
        start, end: In the study's unit. They may be equal, for a single visit.
        from_event: Whether time 0 is each pair's event.
        label: A name for it, in place of its times.
    """

    start: float
    end: float
    from_event: bool = False
    label: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if not (math.isfinite(self.start) and math.isfinite(self.end) and self.start <= self.end):
            raise InputError(
                f"A window must end after it starts, or at the same time, and {self.start:g} to {self.end:g} does not."
            )
        object.__setattr__(self, "start", float(self.start) + 0.0)
        object.__setattr__(self, "end", float(self.end) + 0.0)

    @classmethod
    def before_event(cls, length: float) -> "Window":
        """The window of this `length` that ends at each pair's event."""
        if not length > 0:
            raise InputError(f"The time before the event must be above 0, and {length:g} is not.")
        return cls(-length, 0, from_event=True)

    def name(self, unit: str | None) -> str:
        if self.label:
            return self.label
        if not self.from_event:
            return f"{unit or 'time'} {self.start:g} to {self.end:g}"
        if self.end == 0:
            return f"{-self.start:g} {unit or 'time units'} before event"
        return f"{unit or 'time'} {self.start:g} to {self.end:g} from event"

    def as_option(self) -> str:
        return f"--{'around-event' if self.from_event else 'window'}={self.start:.15g}:{self.end:.15g}"


@dataclass(frozen=True)
class NullModel:
    """What the paper's test exchanges."""

    title: str
    exchanged: str  # for the methods paragraph
    by_detectability: bool  # genes within strata; otherwise all feature rows


NullName = Literal["matched", "paper"]
NULLS: dict[NullName, NullModel] = {
    "matched": NullModel("Matched genes", "genes within strata of expression level and probe count", True),
    "paper": NullModel("All genes, as published", "all feature labels", False),
}


@dataclass(frozen=True)
class Priors(Declared):
    """The priors of the paper's model.

    Args:
        length_scale: L, in the study's time unit; None derives it from the visits.
        length_spread: l ~ Normal(L, length_spread L).
        signal_scale: sqrt(s) ~ half t(20, signal_scale).
        noise_scale: n ~ inverse gamma(1/2, noise_scale).
    """

    length_scale: float | None = setting(
        None, "Length scale", "The time over which expression is expected to change.", above=0, step=1, metavar="L"
    )
    length_spread: float = setting(
        math.sqrt(6) / 30, "Length spread", "The length scale's prior sd, as a share of it.", low=0, high=0.2, step=0.01
    )
    signal_scale: float = setting(
        1.0, "Signal scale", "Of the half-t prior on the curves' sd, in log2 units.", low=1e-3, high=100, step=0.1
    )
    noise_scale: float = setting(
        0.005, "Noise scale", "Of the inverse gamma prior on the noise variance.", low=1e-6, high=100, step=0.001
    )


def _as_published(fault: str) -> Any:
    return setting(False, "As published", f"The authors' version. {fault}")


def _groups() -> Any:
    tip = "One group gives the test of change over time; several, the tests of difference."
    return setting((), "Groups", tip, flag="group", metavar="LABEL", automatic="all")


@dataclass(frozen=True)
class PeepSettings(Declared):
    """For `Peep`.

    Args:
        threshold: The z beyond which a gene is perturbed.
        start, end: The time, or with `end` the window; None averages all visits.
        as_published: The authors' version, faults and all.
    """

    threshold: float = setting(
        2.5,
        "z threshold",
        "A gene is perturbed in a subject if it lies this many standard deviations from the controls.",
        low=0.5,
        high=8,
        slider=(0.5, 8),
        step=0.1,
    )
    start: float | None = setting(
        None, "At time", "A time, or a window.", flag="at", metavar="TIME[:END]", until="end", automatic="all visits"
    )
    end: float | None = setting(None, "Until", flag="", automatic="optional")
    as_published: bool = _as_published("z is treated as normal, so with few controls far too many genes pass.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.end is not None and not (self.start is not None and self.start <= self.end):
            raise InputError("PEEP's window must end after it starts.")


@dataclass(frozen=True)
class FunnelSettings(Declared):
    """For `Funnel`.

    Args:
        smallest_iqr: Genes with a smaller interquartile range in a subject are left out there.
        subjects: By default, all.
        as_published: The authors' version, faults and all.
    """

    smallest_iqr: float = setting(
        0.0,
        "IQR filter",
        "Leaves out, per subject, genes whose interquartile range is smaller. The paper used 0.3.",
        flag="iqr",
        low=0,
        step=0.1,
    )
    subjects: tuple[str, ...] = setting((), "Subjects", flag="subject", metavar="ID", automatic="all")
    as_published: bool = _as_published(
        "The test ignores that its weights come from the same data, and finds about four times too many sets."
    )


@dataclass(frozen=True)
class LmmsSettings(Declared):
    """For `Lmms`.

    Args:
        groups: By default, all.
        filter, most_r_t, most_r_i: The rule for which features are clustered, and its cut-offs.
        cluster_on, algorithm, clusters: What is clustered, how, and into how many; None goes by the Dunn index.
        pathway_test: Whose genes make the pathways; by default either test between groups, or in one that of time.
        subject_terms: What the tests allow to differ between subjects.
        as_published: The authors' version, faults and all.
    """

    groups: tuple[str, ...] = _groups()
    filter: Literal["mixture", "cut-offs", "none"] = setting(
        "mixture",
        "Rule",
        "It decides which features are clustered.",
        titles={"mixture": "Two clusters", "cut-offs": "Cut-offs", "none": "No filter"},
    )
    most_r_t: float = setting(0.9, "Highest R_T", "For the rule cut-offs.", slider=(0, 1.2), step=0.01)
    most_r_i: float = setting(0.3, "Highest R_I", "For the rule cut-offs.", slider=(0, 1), step=0.01)
    cluster_on: Literal["curves", "derivatives", "means"] = setting("curves", "Cluster")
    algorithm: Literal["hierarchical", "k-means", "PAM", "Gaussian mixture", "self-organising map", None] = setting(
        None, "Algorithm", automatic="best Dunn index"
    )
    clusters: Literal[2, 3, 4, 5, 6, 7, 8, 9, None] = setting(None, "Number of clusters", automatic="best Dunn index")
    pathway_test: Literal["time", "group", "group_time", None] = setting(
        None,
        "Pathways of genes that",
        "The test whose genes are looked for in the pathways.",
        titles={"time": "change over time", "group": "differ in level", "group_time": "differ in trend"},
        automatic="differ in level or trend",
    )
    subject_terms: Literal["slope", "intercept", "none", "auto"] = setting(
        "slope",
        "Subject effects",
        "What the tests allow to differ between subjects. Without them, repeated samples count as independent.",
        titles={"slope": "levels and slopes", "intercept": "levels", "auto": "chosen per feature"},
    )
    as_published: bool = _as_published(
        "The group tests compare models that are not nested, and curves get subject effects only after a bend."
    )


@dataclass(frozen=True)
class TcgsaSettings(Declared):
    """For `Tcgsa`.

    Args:
        groups: By default, all.
        trend: Its shape.
        model: Whose baselines may differ. Several groups always give model 2, built on 1 or 1bis.
        smallest, largest: The sizes of the sets that are tested.
        as_published: The authors' version, faults and all.
        predict: Pathways whose genes' fitted profiles the command also writes.
    """

    groups: tuple[str, ...] = _groups()
    trend: Literal["linear", "cubic", "spline"] = setting("linear", "Trend")
    model: Literal["1", "1bis", "2", None] = setting(
        None,
        "Baselines",
        "Whose baselines may differ. With several groups, model 2 is built on this one.",
        titles={"1": "1: per gene and subject", "1bis": "1bis: per gene, per subject", "2": "2: for several groups"},
        automatic="1, or 1bis as published",
    )
    smallest: int = setting(
        10, "Fewest genes", "The sizes of the sets tested.", flag="sizes", metavar="MIN:MAX", until="largest", low=2
    )
    largest: int = setting(500, "Most genes", flag="")
    as_published: bool = _as_published(
        "The chi-square p-values assume independent genes and one trend for all subjects, and are far too small."
    )
    predict: tuple[str, ...] = setting(
        (), "Predicted pathways", "Also writes its genes' profiles per subject.", metavar="PATHWAY", automatic="none"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.largest < self.smallest:
            raise InputError("The largest size of TcGSA's sets must not be under the smallest.")

    @property
    def chosen_model(self) -> str:
        if self.model in ("1", "1bis"):
            return self.model
        return "1bis" if self.as_published else "1"


SHARED_BY_ALL_METHODS = ("seed", "min_size")


@dataclass(frozen=True)
class Settings(Declared):
    """The settings of an `Analysis`.

    Args:
        windows: Analysed beside the whole time course.
        bf: The log Bayes factor above which a gene is called.
        kl: The same for the paper's test in a window; None derives it from `bf`.
        priors, baseline: The paper's model, and whether it centres each subject.
        null, permutations: What the paper's test exchanges, and how often.
        seed: Of every random step.
        min_size: Sets with fewer genes are not tested.
        fdr: The cut-off for hits.
        specificity: Whether the test against controls decides the hits.
        peep, funnel, lmms, tcgsa: The other methods' own.
    """

    windows: tuple[Window, ...] = ()
    bf: float = setting(
        4.0,
        "BF threshold",
        "A gene is beyond the healthy range in a person, or differentially expressed (DE) in a pair, if its log Bayes "
        "factor is above this. At 4, a difference explains the data 55 times as well as none.",
        slider=(0, 20),
        step=0.5,
    )
    kl: float | None = setting(
        None,
        "KL threshold",
        "In the paper's test, a gene is DE in a window above this KL-score. Unless set, it follows the BF threshold.",
        above=0,
        step=10,
        automatic="derived",
    )
    priors: Priors = field(default_factory=Priors)
    baseline: bool = setting(
        False, "Compare shapes only", "The paper's test centres each subject, so that lasting levels do not count."
    )
    null: NullName = setting(
        "matched",
        "The paper's null",
        "Highly expressed genes, and genes with many probes, are DE more often. The matched null allows for that.",
        titles={name: null.title for name, null in NULLS.items()},
    )
    permutations: int | None = setting(
        None,
        "Permutations",
        "Of the paper's test. Unless set, as many as its FDR needs, and at least 10,000.",
        low=1,
        high=100_000_000,
        step=10_000,
    )
    seed: int = setting(0, "Seed", low=0)
    min_size: int = setting(5, "Smallest set", "Sets with fewer tested genes are dropped.", low=1)
    fdr: float = setting(0.1, "FDR cut-off", "The share of false hits that you accept.", above=0, high=1, step=0.05)
    specificity: bool = setting(
        True,
        "Test against controls",
        "It decides the hits. Without it you get the paper's list, which may hold between any two people.",
    )
    peep: PeepSettings = field(default_factory=PeepSettings)
    funnel: FunnelSettings = field(default_factory=FunnelSettings)
    lmms: LmmsSettings = field(default_factory=LmmsSettings)
    tcgsa: TcgsaSettings = field(default_factory=TcgsaSettings)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "windows", tuple(dict.fromkeys(self.windows)))
        if len(labels := [own.label for own in self.windows if own.label]) >= len({TIME_COURSE, *labels}):
            raise InputError("Two analyses have the same name. Give each window its own.")

    def with_times_scaled(self, factor: float) -> "Settings":
        """For a study whose times were converted to another unit."""
        windows = (replace(own, start=own.start * factor, end=own.end * factor) for own in self.windows)
        length = self.priors.length_scale
        return replace(self, windows=tuple(windows)).with_part("priors", length_scale=length and length * factor)

    def part(self, name: str | None) -> Any:
        """The priors or a method's settings, by its field; these settings themselves for None."""
        return self if name is None else getattr(self, name)

    def with_part(self, name: str | None, **changes: Any) -> "Settings":
        changed = replace(self.part(name), **changes)
        settings: Settings = changed if name is None else replace(self, **{name: changed})
        return settings

    def of_method(self, name: str) -> "Settings":
        """With all that another method does not use at its default."""
        return Settings(**{own: getattr(self, own) for own in (name, *SHARED_BY_ALL_METHODS)})
