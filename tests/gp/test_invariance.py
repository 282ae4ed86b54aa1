"""What must not change the BF- and KL-scores."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from persgp_core import Analysis, Window, load_study
from persgp_core.reading.times import HOURS


@st.composite
def studies(draw):
    """One pair at uneven times, in weeks, with some values missing."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    counts, span = draw(st.tuples(st.integers(4, 9), st.integers(4, 9))), draw(st.sampled_from([2, 40, 150]))
    rows = [
        (f"{group}{i}", group, group, time, "P")
        for group, count in zip(("case", "control"), counts, strict=True)
        for i, time in enumerate(random.uniform(0, span, count))
    ]
    sheet = pd.DataFrame(rows, columns=["sample", "subject", "group", "time", "pair"])
    values = pd.DataFrame(
        random.normal(7, random.lognormal(-1, 0.7, (12, 1)), (12, len(sheet))),
        [f"G{i}" for i in range(12)],
        sheet["sample"].to_numpy(),
    )
    return values.mask(random.random(values.shape) < 0.05), sheet, Window(span / 4, span / 2)


def scores(values, sheet, window, **choices):
    analysis = Analysis(load_study(values, sheet, **{"scale": "log2", "time_unit": "weeks", **choices}))
    return np.array([analysis.scores(), analysis.scores(window)])


def assert_alike(one, other):
    np.testing.assert_allclose(one, other, rtol=1e-3, atol=1e-3)


@given(studies(), st.integers(0, 99))
def test_the_order_of_rows_and_samples(study, seed):
    values, sheet, window = study
    shuffled = values.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    np.testing.assert_array_equal(
        scores(shuffled, sheet.sample(frac=1, random_state=seed + 1, ignore_index=True), window), scores(*study)
    )


@given(studies(), st.sampled_from(list(HOURS)))
def test_the_time_unit(study, unit):
    values, sheet, window = study
    factor = HOURS["weeks"] / HOURS[unit]
    converted = sheet.assign(time=sheet["time"] * factor), Window(window.start * factor, window.end * factor)
    assert_alike(scores(values, *converted, time_unit=unit), scores(*study))


@given(studies(), st.floats(-20, 20))
def test_a_constant_added_to_a_gene(study, constant):
    values, sheet, window = study
    assert_alike(scores(values.add(np.arange(12) % 2 * constant, axis=0), sheet, window), scores(*study))


@given(studies())
def test_swapping_case_and_control(study):
    assert_alike(scores(*study, case="control", control="case"), scores(*study))
