"""How the user wants their files to be understood. The command line reads this, so it imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from persgp_core.runtime.declarations import Declared, setting

CASE, CONTROL = "case", "control"

TimeUnit = Literal["hours", "days", "weeks", "months", "years"]
Scale = Literal["auto", "log2", "linear", "counts"]
IdKind = Literal["symbols", "ensembl", "entrez", "accessions", "typed"]
DateOrigin = Literal["subject", "study"]


@dataclass(frozen=True)
class Pair:
    """A case and the controls that it is compared with.

    Args:
        name: Of the pair.
        case, controls: Subjects, as the sample sheet names them.
    """

    name: str
    case: str
    controls: tuple[str, ...]

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.case, *self.controls


def _assignment(text: str) -> tuple[str, str | None]:
    name, value = text.split("=", 1)
    return name, value or None


def _pair(text: str) -> Pair:
    name, subjects = text.split("=", 1)
    case, _, controls = subjects.partition(":")
    return Pair(name, case, tuple(controls.split(",")))


PAIRING = ("design", "match_on", "controls_per_case", "pairs")


@dataclass(frozen=True)
class Choices(Declared):
    """None stands for 'work it out'."""

    columns: Mapping[str, str | None] = setting(
        {},
        "Columns",
        "The sheet's column for sample, subject, group, time, pair or event_time; no name for none.",
        flag="column",
        metavar="ROLE=NAME",
        parse=_assignment,
        write=lambda entry: f"{entry[0]}={entry[1] or ''}",
    )
    case: str | None = setting(None, "Cases", "The group that holds the cases.", metavar="LABEL")
    control: str | None = setting(None, "Controls", "The group that holds the controls.", metavar="LABEL")
    time_unit: TimeUnit | None = setting(None, "Time unit", "Of times that do not state theirs.")
    date_origin: DateOrigin = setting(
        "subject", "Dates count from", titles={"subject": "the subject's first", "study": "the study's first"}
    )
    scale: Scale = setting(
        "auto", "Values are", titles={"log2": "log2 values", "linear": "linear intensities", "counts": "read counts"}
    )
    design: Literal["paired", "all-controls"] = setting(
        "paired", "Compare each case with", titles={"paired": "Its matched controls", "all-controls": "All controls"}
    )
    match_on: tuple[str, ...] | None = setting(
        None,
        "Match on",
        "For a sheet with no pairs. The overlap of sampling times always counts too.",
        metavar="COLUMN",
        automatic="sex and age",
    )
    controls_per_case: int = setting(1, "Controls per case", low=1)
    pairs: tuple[Pair, ...] | None = setting(
        None,
        "Pairs",
        "In place of the sheet's.",
        flag="pair",
        metavar="NAME=CASE:CONTROL",
        parse=_pair,
        write=lambda pair: f"{pair.name}={pair.case}:{','.join(pair.controls)}",
    )
    all_groups: bool = False  # keep every group under its own label, and make no pairs
    dropped: tuple[str, ...] = setting(
        (), "Leave out", "A sample, subject or pair.", flag="drop", metavar="NAME", automatic="none"
    )
    adjust_for: tuple[str, ...] = setting(
        (),
        "Adjust for",
        "A column of the sheet, such as sex, age or a cell fraction. Its effect is taken out before every method.",
        flag="adjust",
        metavar="COLUMN",
        automatic="nothing",
    )
    adjust_batches: bool = setting(True, "Adjust for batches", "Columns such as batch, plate, chip, run, lane or site.")
    genotype_genes: bool = setting(
        True,
        "Keep genes that differ by genotype",
        "Immunoglobulin, T-cell receptor, HLA and Y-chromosome genes differ between any two people.",
    )
    only: Mapping[str, str | None] = setting(
        {},
        "Only",
        "Keeps the samples with this value in that column, such as one tissue.",
        metavar="COLUMN=VALUE",
        parse=_assignment,
        write=lambda entry: f"{entry[0]}={entry[1]}",
    )
    replicates: Literal["merge", "keep", None] = setting(
        None,
        "Same subject and time",
        "Such samples are merged, unless a column tells them apart.",
        titles={"merge": "merge as replicates", "keep": "keep apart"},
    )
    shared_subjects: Literal["same", "different", None] = setting(
        None,
        "A subject in both groups",
        "One person sampled under both, or two with the same number.",
        titles={"same": "is one person", "different": "is two people"},
    )
    hyphen: Literal["minus", "dash", None] = setting(
        None, "Day-7 means", "The hyphen in a time.", titles={"minus": "day −7", "dash": "day 7"}
    )
    date_order: Literal["day-first", "month-first", None] = setting(
        None, "01/02/2024 is", titles={"day-first": "1 February", "month-first": "January 2"}
    )
    missing_values: tuple[float, ...] | None = setting(
        None,
        "Codes for missing",
        "Such as 999; '' for none.",
        flag="missing-value",
        parse=lambda text: text and float(text),
    )
    gene_column: str | None = setting(None, "Gene column", "Of the matrix or the annotation.", metavar="NAME")
    gene_ids: IdKind | None = setting(
        None,
        "Genes are given as",
        titles={
            "symbols": "gene symbols",
            "ensembl": "Ensembl ids",
            "entrez": "Entrez ids",
            "accessions": "UniProt or RefSeq ids",
            "typed": "plain names",
        },
    )
