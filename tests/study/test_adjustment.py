import numpy as np
import pandas as pd
import pytest

import persgp_core as pg
from persgp_core import Analysis, InputError
from persgp_core.cli import main
from persgp_core.results.caveats import warnings
from tests.controls.test_verdicts import analysis_of, in_twenties, noise
from tests.inputs import longitudinal, noted
from tests.real_noise import gene_sets, real_noise_study, with_batch


def test_effects_are_the_gls_estimate_on_the_observed_values():
    random = np.random.default_rng(0)
    values = noise(6, 8, 3)
    values[3:][random.random((3, 8, 3)) < 0.25] = np.nan
    plain = longitudinal(values, [0, 2, 8], ["case", "control"] * 4)
    sheet = plain.dataset.sheet.assign(plate=random.choice(["1", "2", "7"], 24), cells=random.random(24).round(2))
    adjusted = pg.load_study(plain.to_frame(), sheet, scale="log2", adjust_for=["cells"])
    x = np.column_stack([sheet["plate"] == "2", sheet["plate"] == "7", sheet["cells"]]).astype(float)
    x -= x.mean(axis=0)
    kernel = np.exp(-0.5 * (np.subtract.outer(plain.times, plain.times) / 2) ** 2)
    c = np.eye(24) + np.kron(np.eye(8), np.ones((3, 3))) * (2 + kernel / 2) + 3 * kernel + 100
    for y, found in zip(plain.values, adjusted.values, strict=True):
        seen = ~np.isnan(y)
        weighted = np.linalg.solve(c[np.ix_(seen, seen)], x[seen])
        effects = np.linalg.solve(x[seen].T @ weighted, weighted.T @ (y[seen] - y[seen].mean()))
        np.testing.assert_allclose(found, y - x @ effects, atol=1e-6)
    assert adjusted.adjusted_for == ("cells", "plate")


def batched(batches, **choices):
    """The second batch raises the first set."""
    values = noise(400, 14)
    values[:20] += np.array(batches)[:, None]
    plain = analysis_of(values, 7, in_twenties(400))
    sheet = plain.study.dataset.sheet.assign(batch=np.repeat([f"B{own + 1}" for own in batches], 5))
    return Analysis(pg.load_study(plain.study.to_frame(), sheet, scale="log2", **choices), plain.gene_sets)


def test_a_batch_that_mostly_follows_the_groups_is_taken_out_by_default():
    batches = [1] * 7 + [0] * 6 + [1]
    assert batched(batches).hits().empty
    assert noted(batched(batches).study, "Adjusted for batch")
    unadjusted = batched(batches, adjust_batches=False)
    assert list(unadjusted.hits().index) == ["S0000"]
    assert "--adjust batch" in warnings(unadjusted)[0]


@pytest.mark.parametrize("choices", [{}, {"adjust_batches": False}, {"adjust_for": ["batch"]}])
def test_nothing_is_confirmed_where_the_batch_is_the_group(choices):
    analysis = batched([1] * 7 + [0] * 7, **choices)
    assert analysis.hits().empty
    assert "the column batch cannot be told from the groups" in warnings(analysis)[0]


def test_a_chip_per_person_or_a_plate_per_visit_is_left_alone():
    sheet = longitudinal(noise(5, 8, 3), [0, 1, 2], ["case", "control"] * 4).dataset.sheet
    frame = pd.DataFrame(noise(5, 8, 3).reshape(5, -1), list("ABCDE"), sheet["sample"].to_numpy())
    study = pg.load_study(frame, sheet.assign(chip="c" + sheet["subject"], plate="p" + sheet["time"]))
    assert study.adjusted_for == ()
    assert noted(study, "Not adjusted for plate")
    with pytest.raises(InputError, match="further columns are: chip, plate"):
        pg.revise(study, adjust_for=("age",))


def test_true_pathways_survive_adjustment_in_real_noise():
    study, planted = real_noise_study("flu", "own", 0)
    shifted, _ = with_batch(study, 0)
    assert set(Analysis(shifted, gene_sets()).hits().index) >= set(planted)


def test_the_adjustment_is_kept_in_a_project_and_reaches_the_other_methods(tmp_path):
    analysis = batched([1, 0] * 7)
    pg.save_project(tmp_path / "study.persgp", analysis)
    np.testing.assert_array_equal(
        pg.open_project(tmp_path / "study.persgp").analysis.study.values, analysis.study.values
    )
    assert pg.Lmms(analysis).cohort.values()[:20].std(axis=1).max() < 0.4  # the batch alone gives 0.5
    assert main(["peep", str(tmp_path / "study.persgp"), "--no-adjust-batches", "--out", str(tmp_path / "out")]) == 0
    assert "Adjusted for" not in (tmp_path / "out" / "summary.json").read_text()
