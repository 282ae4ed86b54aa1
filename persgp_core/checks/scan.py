"""When does it happen? A window slides along the time axis, or towards the event."""

from dataclasses import replace

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.gp.windows import Window
from persgp_core.pathways.adjustment import false_discovery_rates
from persgp_core.work import in_turn


def scan_windows(
    analysis: Analysis, count: int = 20, width: float | None = None, from_event: bool = False
) -> list[Window]:
    """Evenly spaced over the time that a typical pair was followed. The default width is a ninth of it."""
    clock = Window(-1, 0, from_event=True) if from_event else None
    times = [analysis.pair_comparison(pair, clock).pooled.times for pair in analysis.pairs_in(clock)]
    start, end = float(np.median([own.min() for own in times])), float(np.median([own.max() for own in times]))
    end = min(end, 0) if from_event else end
    if end <= start:
        raise InputError(
            "Most pairs have no samples before their event, so there is nothing to scan. Scan along time instead."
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
    """A row per window and pathway: pathway, start, end, z, p, fdr.

    Exploratory. The FDR is over all windows and sets together; each window derives its own KL threshold.
    """
    windows = scan_windows(analysis, count, width, from_event)
    analysis = replace(analysis.with_settings(kl=None), scanned=tuple(windows))

    def test(window: Window) -> pd.DataFrame:
        calls = analysis.calls(window)
        rows = pd.DataFrame({"pathway": analysis.background(window).sets, "start": window.start, "end": window.end})
        if not calls.de.any():
            return rows.assign(z=0.0, p=1.0)
        result = analysis.test(calls)
        return rows.assign(z=result.z, p=result.p)

    table = pd.concat(in_turn("Scanning", test, windows), ignore_index=True)
    return table.assign(fdr=false_discovery_rates(table["p"].to_numpy()))
