import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from persgp_core.controls.labellings import labellings_of, pooled_p, two_sided
from persgp_core.controls.own import own_log_bf
from persgp_core.controls.shared import shared_log_bf
from persgp_core.controls.variation import learn_variation
from persgp_core.controls.visits import Visits
from tests.controls import plain
from tests.inputs import DATA


def by_sample(values):
    return np.ascontiguousarray(values.T, dtype=np.float32)


def test_flu_matches_the_prototype(flu):
    expected, taking_part = pd.read_csv(DATA / "controls_flu_genes.csv", index_col=0), flu.participants()
    people, rows = taking_part.people, taking_part.genes.names.get_indexer(expected.index)
    everyone = np.ones(17, dtype=bool)
    for prefix, reference, scored in (("everyone", everyone, everyone), ("controls", ~people.is_case, people.is_case)):
        log_bf = own_log_bf(learn_variation(taking_part.values(), people.visits, reference), scored)
        np.testing.assert_allclose(log_bf[rows], expected.filter(like=prefix), atol=0.01)
    np.testing.assert_allclose(flu.genes()["shared_bf"][expected.index], expected["shared"], atol=0.01)


@pytest.mark.parametrize("missing", [0, 0.25])
@pytest.mark.parametrize("visits", [[1] * 7, [5, 1, 3, 9, 2, 4, 6], [3, 40, 2, 25, 4, 3, 60]])
def test_uneven_visits_and_missing_values_match_the_plain_version(visits, missing):
    random = np.random.default_rng(1)
    present = np.arange(max(visits)) < np.array(visits)[:, None]
    times = np.where(present, random.uniform(0, 100, present.shape), np.nan)
    values = 7 + random.normal(0, 0.3, (12, *present.shape)) + random.normal(0, 0.4, (12, 7, 1)) + times / 80
    values[:4, :3] += np.sin(times[:3] / 20) * 2
    values[random.random(values.shape) < missing] = np.nan
    labellings, everyone = labellings_of(np.arange(7) < 3, 0), np.ones(7, dtype=bool)

    for reference in (np.arange(7) >= 3, everyone):
        fast = learn_variation(by_sample(values[:, present]), Visits.at(times, 25), reference)
        # What fills the trend's gaps is our own choice, so with gaps the plain version starts from the residuals.
        residuals = fast.residuals.T.astype(float) if missing else None
        slow = plain.PlainModel(
            values[:, present], np.nonzero(present)[0], times[present], 25, np.flatnonzero(reference), residuals
        )
        np.testing.assert_allclose(fast.residuals.T, slow.residuals, atol=1e-5)
        seen = ~np.isnan(fast.visits.subject_means(fast.residuals).T)
        expected = [[slow.own(gene, one) if seen[gene, one] else np.nan for one in range(7)] for gene in range(12)]
        np.testing.assert_allclose(own_log_bf(fast, everyone), expected, atol=1e-3)
    expected = [slow.shared(gene, labellings) for gene in range(12)]
    np.testing.assert_allclose(shared_log_bf(fast, labellings), expected, atol=1e-3)


def test_a_missing_value_does_not_drag_the_trend_to_the_mean():
    times = np.tile(np.arange(6.0), (8, 1))
    values = 2 * times[None].copy()
    values[0, :4, -1] = np.nan
    residuals = learn_variation(by_sample(values.reshape(1, -1)), Visits.at(times, 2), np.ones(8, dtype=bool)).residuals
    residuals = residuals.reshape(values.shape)
    assert np.isnan(residuals[0, :4, -1]).all()
    assert np.abs(residuals[0, 4:, -1]).max() < 1  # filled with the mean, 5.5, they would be over 3


@given(st.integers(2, 12), st.integers(2, 12), st.integers(0, 9))
def test_labellings_keep_the_group_sizes_and_start_with_the_truth(cases, controls, seed):
    is_case = np.random.default_rng(seed).permutation(np.arange(cases + controls) < cases)
    labellings = labellings_of(is_case, seed)
    assert (labellings[0] == is_case).all()
    assert (labellings.sum(axis=1) == cases).all()
    assert len(labellings) == 1000 or len(np.unique(labellings, axis=0)) == len(labellings)


@given(st.integers(0, 99))
def test_pooled_p_counts_ties(seed):
    statistics = np.random.default_rng(seed).gamma(2, size=(7, 30)).round(1).astype(np.float32)
    np.testing.assert_allclose(pooled_p(statistics.copy()), plain.pooled_p(statistics), rtol=1e-6)


@given(st.integers(2, 8), st.integers(2, 8))
def test_a_labelling_stands_for_itself_or_its_mirror_image(cases, controls):
    labellings = labellings_of(np.arange(cases + controls) % (cases + controls - 1) < cases - 1, 0)
    kept, standing_for = two_sided(labellings)
    assert len(kept) == len(labellings) // (2 if cases == controls < 7 else 1)
    assert (kept[0] == labellings[0]).all()
    assert set((kept[standing_for] == labellings).mean(axis=1)) <= {0, 1}
