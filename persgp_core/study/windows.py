"""Who and what a window holds."""

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.reading.choices import Pair
from persgp_core.runtime.arrays import Bools, Floats
from persgp_core.settings import Window
from persgp_core.study.records import Study

WINDOW_POINTS = 26
_NO_EVENT = "No pair has an event. Give the cases an event_time in the sample sheet, or use a fixed window."


def points_in(window: Window) -> Floats:
    return np.linspace(window.start, window.end, WINDOW_POINTS)


def inside(window: Window, times: Floats) -> Bools:
    """Both ends count, whatever a change of unit or origin did to the last digits."""
    slack = 1e-9 * max(abs(window.start), abs(window.end), 1)
    return (times >= window.start - slack) & (times <= window.end + slack)


def check_window(study: Study, window: Window | None) -> None:
    """Refuse a study without both groups, and a window that lies wholly outside its times."""
    if len(study.labels) < 2:
        raise InputError(
            f"{study.dataset.sheet_name} has only one group ({listing(study.labels.values())}). "
            "This analysis needs cases and controls: add the other group."
        )
    if window is None:
        return
    times = np.concatenate(list(times_on(study, window.from_event).values()))
    first, last = np.nanmin(times), np.nanmax(times)
    if not (inside(window, np.array([first, last])).any() or first <= window.start <= last):
        raise InputError(
            f"The window {window.name(study.time_unit)} lies outside the study, whose samples span {first:.4g} to "
            f"{last:.4g}. Choose times within them."
        )


def times_on(study: Study, from_event: bool) -> dict[str, Floats]:
    """Each subject's times, on the study's clock or from the event; NaN for one who has no event."""
    _need_times(study)
    origins = origins_in(study, Window(0, 0, from_event))
    return {
        name: study.times[columns] - (0 if origins is None else origins.get(name, np.nan))
        for name, columns in study.columns_of.items()
    }


def origins_in(study: Study, window: Window | None) -> dict[str, float] | None:
    """For a window at the event: each subject's pair's event, or the median of its pairs', or else its own."""
    if window is None or not window.from_event:
        return None
    events = [(subject, event) for pair in study.pairs for event in [study.event_of(pair)] for subject in pair.subjects]
    by_pair = pd.DataFrame(events, columns=["subject", "event"]).groupby("subject")["event"].median()
    origins = by_pair.combine_first(study.subjects["event_time"]).dropna()
    if origins.empty:
        raise InputError(_NO_EVENT)
    return {str(name): float(event) for name, event in origins.items()}


def pairs_in(study: Study, window: Window | None) -> tuple[Pair, ...]:
    """The pairs that take part; an error if the study cannot be analysed in pairs."""
    check_window(study, window)
    _need_times(study)
    if not study.pairs:
        visits = study.samples.groupby(["group", "subject"]).size().groupby("group").max()
        if visits.min() < 3:
            raise InputError(
                f"Each subject needs at least 3 samples for a curve, and no {visits.idxmin()} has more than "
                f"{visits.min()}, so there are no pairs."
            )
        raise InputError("No case is paired with a control. Give them the same label in the pair column.")
    if window is None or not window.from_event:
        return study.pairs
    if with_event := tuple(pair for pair in study.pairs if not np.isnan(study.event_of(pair))):
        return with_event
    raise InputError(_NO_EVENT)


def _need_times(study: Study) -> None:
    if not study.has_time:
        raise InputError(
            f"{study.dataset.sheet_name} has no times, so there are no curves. Add a time column, or see PEEP."
        )
