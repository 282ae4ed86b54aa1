"""A first sample sheet for a matrix that came without one."""

import re
from collections import Counter

import pandas as pd

from persgp_core.errors import InputError
from persgp_core.reading import limits
from persgp_core.reading.groups import is_control_word
from persgp_core.reading.identifiers import is_gene_header
from persgp_core.reading.layout import edge_columns
from persgp_core.reading.numbers import numeric_columns
from persgp_core.reading.sample_names import plain_names
from persgp_core.reading.sheet_columns import guess_columns, role_of
from persgp_core.reading.table import TOTAL, Table, simplified
from persgp_core.reading.times import is_time_label

_NOT_SAMPLES = r"|chr(om)?|start|end|\w*length|\w*id|entrez\w*|index|feature|gene|probe|n(proteotypic)?sequences"


def draft_sheet(table: Table) -> pd.DataFrame:
    """From what the file says about its samples, completed from their names."""
    sheet = table.sample_sheet if table.sample_sheet is not None else _samples_of(table)
    sheet = sheet[~sheet.iloc[:, 0].str.fullmatch(TOTAL)].reset_index(drop=True)
    limits.check_samples(table.name, len(sheet))
    if sheet.empty:
        raise InputError(f"{table.name} has no columns of numbers. Is it the expression matrix?")
    columns = guess_columns(sheet, {})
    from_names = _from_names(sheet["title"] if "title" in sheet else sheet.iloc[:, 0])
    return sheet.assign(**{role: from_names[role] for role in from_names.columns if columns[role] is None})


def _samples_of(table: Table) -> pd.DataFrame:
    names = next((at for at in edge_columns(table) if role_of(table.header[at]) == "sample"), None)
    if names is None or names in numeric_columns(table, [names]):
        first = 0 if is_gene_header(table.header[-1]) else 1
        numeric = [table.header[at] for at in numeric_columns(table, list(range(first, len(table.header))))]
        named = [name for name in numeric if not re.fullmatch(_NOT_SAMPLES, simplified(name)) or name.isupper()]
        samples = list(plain_names(named).values())
        return pd.DataFrame({"sample": samples}, dtype="str")
    # Samples are in rows, or in long format: columns such as subject and time describe them. T is a gene.
    described = [at for at in edge_columns(table) if at != names and not table.header[at].isupper()]
    columns = [at for at in described if role_of(table.header[at]) or simplified(table.header[at]) in ("sex", "batch")]
    rows = pd.DataFrame({table.header[at]: table.text(at) for at in [names, *columns]})
    return rows[rows.iloc[:, 0] != ""].drop_duplicates(table.header[names]).reset_index(drop=True)


def _from_names(names: "pd.Series[str]") -> pd.DataFrame:
    """Names such as ctrl_D1_6h are cut into parts, and each part is given the role that it looks like."""
    split = [
        re.split(r"[_ ,/]+|(?<![_ ,/])-|\.(?!\d)", re.sub(r"(?i)\b(day|week|month) (?=\d)", r"\1", name))
        for name in names
    ]
    usual = Counter(map(len, split)).most_common(1)[0][0]
    parts = pd.DataFrame([own for own in split if len(own) == usual], names.index[[len(own) == usual for own in split]])
    varying = [parts[at] for at in parts.columns if 1 < parts[at].nunique() < len(parts)]

    def take(*tests: list[object]) -> "pd.Series[str] | None":
        """Remove and return the last part that passes the first test that any passes."""
        passed = next((found for test in tests if (found := [at for at, fits in enumerate(test) if fits])), None)
        return varying.pop(passed[-1]) if passed else None

    labelled: list[object] = [bool(part.map(is_time_label).all()) for part in varying]
    time = take(
        [fits and part.str.match(r"-?\d").all() for fits, part in zip(labelled, varying, strict=True)],
        labelled,
        [len(varying) > 1 and bool(part.str.fullmatch(r"-?[\d.]+").all()) for part in varying],
    )
    group = take(
        [bool(part.map(is_control_word).any()) for part in varying],
        [part.nunique() == 2 and part.str.isalpha().all() for part in varying],
    )
    naming = varying or ([] if group is None else [group])
    subject = names if time is None or not naming else pd.DataFrame(naming).T.agg("_".join, axis=1)
    if group is None and 1 < (stems := subject.str.replace(r"[\W\d_]+$", "", regex=True)).nunique() <= 3:
        group = stems
    draft = pd.DataFrame({"subject": subject, "group": group, "time": time}, names.index, dtype="str")
    return draft.fillna({"subject": names}).fillna("")
