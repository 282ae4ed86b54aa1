"""When does it happen? A window slides along the time axis, or towards the event."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from persgp_core.analysis import Analysis
from persgp_core.controls.tables import findings
from persgp_core.errors import InputError
from persgp_core.pathways.hits import PAPER, passing
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.work import in_turn
from persgp_core.settings import Window
from persgp_core.study.windows import times_on


def scan_windows(
    analysis: Analysis, count: int = 20, width: float | None = None, from_event: bool = False
) -> list[Window]:
    """Evenly spaced over the time that a typical person was followed. The default width is a ninth of it."""
    times = [own for own in times_on(analysis.study, from_event).values() if not np.isnan(own).any()]
    if all(len(own) == 1 for own in times):
        times = [np.concatenate(times)]
    start, end = float(np.median([own.min() for own in times])), float(np.median([own.max() for own in times]))
    end = min(end, 0) if from_event else end
    if end <= start:
        raise InputError(
            "Most people have no samples before their event, so there is nothing to scan. Scan along time instead."
            if from_event
            else "All samples were taken at one time, so there is nothing to scan."
        )
    width = float(f"{(end - start) / 9:.2g}") if width is None else width
    if not (0 < width <= end - start and 2 <= count <= 100):
        raise InputError(f"A scan takes 2 to 100 windows, with a width above 0 and at most {end - start:.4g}.")
    digits = max(0, 1 - int(np.floor(np.log10((end - start) / count * 3))))
    starts = np.linspace(start, end - width, count).round(digits)
    return list(dict.fromkeys(Window(at, round(at + width, 10), from_event) for at in starts))


def window_scan(
    analysis: Analysis, count: int = 20, width: float | None = None, from_event: bool = False
) -> pd.DataFrame:
    """Slide a window along the study, with the test that decides the hits.

    Args:
        analysis: The study and its settings.
        count, width: Of the windows. The default width is a ninth of the typical span.
        from_event: Whether they slide towards the event.

    Returns:
        A row per window and pathway: pathway, start, end, z, p, fdr (over all of them), pattern,
        log2_difference, and onset: the time of the last sample in the pathway's first window that passes.
    """
    windows = scan_windows(analysis, count, width, from_event)
    test = _paper_window if analysis.why_exploratory() else _window_against_controls
    analysis = replace(analysis.with_settings(kl=None), scanned=tuple(windows))
    tables = [table for table in in_turn("Scanning", partial(test, analysis), windows) if table is not None]
    if not tables:
        raise InputError("No window of the scan holds samples of 4 cases and 4 controls. Make the windows wider.")
    table = pd.concat(tables).reset_index()
    table["fdr"] = np.fmax(false_discovery_rates(table["p"].to_numpy()), table["fdr"])
    first = table[passing(table, PAPER, analysis.settings.fdr)].groupby("pathway")["last_sample"].min()
    table["onset"] = first.reindex(table["pathway"]).to_numpy()
    return table.reindex(columns=["pathway", "start", "end", "z", "p", "fdr", "pattern", "log2_difference", "onset"])


def _window_against_controls(analysis: Analysis, window: Window) -> pd.DataFrame | None:
    """z is the normal quantile of p. The window's own FDR is a floor under the scan's."""
    if analysis.why_exploratory(window):
        return None
    taking_part, settings = analysis.participants(window), analysis.settings
    table = findings(analysis.cache, taking_part, analysis.sets_within(taking_part.genes), settings.bf, settings.seed)
    table = table.rename(columns={"pattern_p": "p", "specificity_fdr": "fdr"})
    last_sample = np.nanmax(taking_part.people.times)
    return table.assign(
        start=window.start, end=window.end, z=-ndtri(table["p"].clip(upper=0.5)), last_sample=last_sample
    )


def _paper_window(analysis: Analysis, window: Window) -> pd.DataFrame:
    """Each window derives its own KL threshold."""
    calls = analysis.calls(window)
    columns = {"start": window.start, "end": window.end, "z": 0.0, "p": 1.0, "fdr": 0.0, "last_sample": window.end}
    rows = pd.DataFrame(columns, analysis.background(window).sets)
    if not calls.de.any():
        return rows
    result = analysis.paper_test(window).result()
    return rows.assign(z=result.z, p=result.p)
