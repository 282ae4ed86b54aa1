import numpy as np
import pandas as pd
import pytest

from persgp_core import InputError
from persgp_core.study.counts import tmm_factors
from tests.inputs import longitudinal, noted
from tests.r import run_r

RANDOM = np.random.default_rng(0)
LOGS = RANDOM.normal(7, 2, (800, 1, 1)) + RANDOM.normal(0, 0.4, (800, 4, 6))
COUNTS = RANDOM.poisson(2 ** (2 * LOGS - 9) * RANDOM.uniform(0.5, 2, (4, 6))).astype(float)
EDGER = """y <- DGEList(as.matrix(counts), group = samples$group)
y <- calcNormFactors(y[filterByExpr(y), , keep.lib.sizes = FALSE])
result <- cpm(y, log = TRUE)"""


def study_of(values, scale="auto"):
    return longitudinal(values, range(values.shape[2]), ["case", "control"] * 2, scale=scale)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (LOGS, "log2"),
        (LOGS + 20, "log2"),
        (LOGS - LOGS.mean(axis=(1, 2), keepdims=True), "log2"),
        (np.log2(COUNTS + 1), "log2"),
        (np.where(np.arange(LOGS.size).reshape(LOGS.shape) == 5, 9999, LOGS), "log2"),
        (2**LOGS, "linear"),
        (2**LOGS - 20, "linear"),
        (2**LOGS / (2**LOGS).sum(axis=(1, 2), keepdims=True), "linear"),
        (2 ** (LOGS - LOGS.mean(axis=(1, 2), keepdims=True)), "linear"),
        (2 ** (LOGS / 2 - 2), "linear"),
        (np.round(2 ** (LOGS + 17)), "linear"),
        (COUNTS, "counts"),
        (COUNTS + 0.37 * (RANDOM.random(COUNTS.shape) < 0.4), "counts"),
    ],
)
def test_the_scale_is_recognised(values, scale):
    assert study_of(values).scale == scale


def test_linear_values_become_their_logs():
    np.testing.assert_allclose(study_of(2**LOGS).values, LOGS.reshape(800, -1))


def test_counts_match_edger():
    study = study_of(COUNTS)
    counts = pd.DataFrame(COUNTS.reshape(800, -1), study.dataset.matrix.features, study.samples.index)
    expected = run_r("edgeR", EDGER, counts=counts, samples=study.samples)
    assert 100 < len(expected) < 700
    pd.testing.assert_frame_equal(study.to_frame(), expected, check_names=False, atol=1e-9)


def test_samples_with_no_gene_in_common_fall_back_to_library_size():
    assert np.isnan(tmm_factors(np.array([[0.0, 5], [7, 0]]))).sum() == 1
    counts = np.zeros((2, 4, 3))
    counts[0, ::2], counts[1, 1::2] = 50, 70
    study = study_of(counts, "counts")
    assert np.isfinite(study.values).all()
    assert noted(study, "library size alone")


def test_what_cannot_be_counts_is_refused_in_words():
    with pytest.raises(InputError, match="negative, so they are not counts"):
        study_of(LOGS - 7, "counts")
    empty = COUNTS.copy()
    empty[:, 1, 2] = 0
    with pytest.raises(InputError, match="s01_02 has no reads"):
        study_of(empty)
