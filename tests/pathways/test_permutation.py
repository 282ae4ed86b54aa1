from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations, product
from math import prod

import numpy as np
import pytest
from scipy import sparse, stats

from persgp_core import Analysis, Settings, load_gene_sets
from persgp_core.pathways import permutation
from persgp_core.pathways.permutation import Budget, Null, permutation_test
from persgp_core.runtime import work
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.study.strata import detectability_strata


@pytest.fixture
def no_early_stop(monkeypatch):
    monkeypatch.setattr(permutation, "ENOUGH_MATCHES", np.inf)


def members_of(sets, genes):
    return sparse.csr_array(np.array([np.isin(np.arange(genes), members) for members in sets], dtype=np.int32))


def exact_score(calls, genes):
    """In fractions, so that ties are exact."""
    return prod(Fraction(int(pair[list(genes)].sum()), int(pair.sum())) + Fraction(1, 10**6) for pair in calls.T)


def assert_close(p, exact, shuffles):
    assert p == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / shuffles) + 2 / shuffles)


def test_one_pair_and_one_stratum_give_the_hypergeometric_tail(no_early_stop):
    calls = (np.arange(300) < 60)[:, None]
    overlaps = [0, 4, 7, 10]
    sets = [np.arange(60 - overlap, 80 - overlap) for overlap in overlaps]
    result = permutation_test(members_of(sets, 300), calls, Null(np.zeros(300, int)), Budget(60_000), 0)
    for p, overlap in zip(result.p, overlaps, strict=True):
        assert_close(p, stats.hypergeom.sf(overlap - 1, 300, 60, 20), 60_000)
    assert result.score == pytest.approx(np.array(overlaps) / 60 + 1e-6)


@pytest.mark.parametrize("pairs", [3, 9, 70])
def test_the_matched_null_equals_exact_enumeration(no_early_stop, pairs):
    calls = np.random.default_rng(pairs).random((11, pairs)) < 0.4
    calls[10] = True
    genes = (0, 1, 6, 7)
    scores = [exact_score(calls, a + b) for a, b in product(combinations(range(5), 2), combinations(range(5, 11), 2))]
    result = permutation_test(members_of([genes], 11), calls, Null((np.arange(11) >= 5).astype(int)), Budget(40_000), 0)
    assert_close(result.p[0], np.mean([score >= exact_score(calls, genes) for score in scores]), 40_000)
    logs = [np.log(float(score)) for score in scores]
    expected_z = (np.log(float(exact_score(calls, genes))) - np.mean(logs)) / np.std(logs)
    assert result.z[0] == pytest.approx(expected_z, abs=0.06)


@pytest.mark.parametrize("pairs", [1, 3, 50])
def test_leaving_each_pair_out_equals_exact_enumeration(no_early_stop, pairs):
    calls = np.random.default_rng(pairs).random((8, pairs)) < 0.4
    calls[7] = True
    result = permutation_test(
        members_of([(0, 1, 7)], 8), calls, Null(np.zeros(8, int)), Budget(20_000), 0, leave_out=True
    )
    for pair in range(pairs):
        others = np.delete(calls, pair, axis=1)
        scores = [exact_score(others, genes) for genes in combinations(range(8), 3)]
        exact = np.mean([score >= exact_score(others, (0, 1, 7)) for score in scores])
        assert_close(result.p_without[0, pair], exact, 20_000)


def test_the_papers_null_equals_enumeration_of_all_feature_orders(no_early_stop):
    gene_of = np.array([0, 0, 0, 1, 1, 2, 3])
    rows = np.array([[1, 0], [0, 0], [0, 1], [0, 0], [1, 1], [0, 0], [1, 0]], dtype=bool)

    def gene_calls(order):
        return np.array([rows[list(order)][gene_of == gene].any(axis=0) for gene in range(4)])

    sets, calls = [(0,), (1, 3), (2, 3)], gene_calls(range(7))
    shuffled = [gene_calls(order) for order in permutations(range(7))]
    result = permutation_test(members_of(sets, 4), calls, Null(np.bincount(gene_of), rows, gene_of), Budget(30_000), 0)
    for p, genes in zip(result.p, sets, strict=True):
        assert_close(p, np.mean([exact_score(other, genes) >= exact_score(calls, genes) for other in shuffled]), 30_000)


def test_p_is_never_zero():
    calls = (np.arange(500) < 30)[:, None]
    assert (
        permutation_test(members_of([range(30)], 500), calls, Null(np.zeros(500, int)), Budget(1000), 0).p[0]
        == 1 / 1001
    )


def test_results_depend_on_the_seed_and_not_on_threads(small, monkeypatch):
    def p_values(seed):
        return Analysis(small.study, small.gene_sets, Settings(seed=seed, permutations=4000)).enrichment()["p"]

    usual = p_values(0)
    for threads in (1, 5):
        monkeypatch.setattr(work, "_pool", ThreadPoolExecutor(threads, initializer=work._start_worker))
        assert p_values(0).equals(usual)
    assert not p_values(1).equals(usual)


@pytest.mark.parametrize("method", ["bh", "by"])
def test_fdr_matches_scipy(method):
    p = np.random.default_rng(0).random(200).round(2) ** 3
    adjusted = false_discovery_rates(np.append(p, np.nan), method)
    np.testing.assert_allclose(adjusted, np.append(stats.false_discovery_control(p, method=method), np.nan))


def test_no_stratum_holds_under_200_genes():
    counts = np.repeat([1, 2, 3, 7], [1500, 450, 150, 100])
    strata = detectability_strata(np.random.default_rng(0).random(2200), counts)
    assert np.bincount(strata).tolist() == [300] * 5 + [225] * 2 + [250]


def look_alikes(analysis, random):
    """For each real set, a random one whose genes have about its expression levels and numbers of probes."""
    background = analysis.background()
    genes = background.genes
    order = np.lexsort((genes.mean(analysis.study.values.mean(axis=1)), genes.feature_counts))
    rank = np.argsort(order)
    sets = {}
    for name in background.sets:
        own = rank[background.genes_in(name)]
        sets[name] = genes.names[order[(own + random.integers(-60, 61, len(own))).clip(0, len(order) - 1)]]
    return load_gene_sets(sets)


def test_matched_holds_its_level_on_sets_that_mimic_real_expression_levels(flu):
    mimics = Analysis(flu.study, look_alikes(flu, np.random.default_rng(0)), cache=flu.cache)
    assert (mimics.enrichment()["p"] < 0.05).mean() <= 0.07
    assert len(mimics.hits(test="paper")) == 0
    assert len(mimics.with_settings(null="paper").hits(test="paper")) > 10


def test_matched_holds_its_level_on_sets_that_mimic_probe_counts(small):
    genes, random = small.background().genes, np.random.default_rng(0)
    pools = [genes.names[genes.feature_counts == 1], genes.names[genes.feature_counts >= 3]]
    for pool in pools:
        sets = load_gene_sets({f"S{i}": random.choice(pool, 40, replace=False) for i in range(600)})
        assert (Analysis(small.study, sets, small.settings, small.cache).enrichment()["p"] < 0.05).mean() <= 0.07


@pytest.mark.parametrize(
    ("hits", "fdr", "least", "most"), [(40, 0.1, 10_000, 10_000), (1, 0.1, 20_000, 30_000), (8, 0.01, 25_000, 37_500)]
)
def test_the_automatic_budget_follows_the_hits_and_loses_none(hits, fdr, least, most):
    """2 m / (fdr R) for 1,000 sets, up to the end of a round."""
    calls = np.tile((np.arange(600) < 60)[:, None], 3)
    random = np.random.default_rng(0)
    sets = [random.choice(60, 15, replace=False) for _ in range(hits)]
    sets += [60 + random.choice(540, 15, replace=False) for _ in range(1000 - hits)]
    test = partial(permutation_test, members_of(sets, 600), calls, Null(np.zeros(600, int)), seed=0)
    result = test(Budget.automatic(1000, fdr, 1))
    assert least <= result.shuffles.max() <= most
    assert (stats.false_discovery_control(result.p) <= fdr).sum() == hits
    np.testing.assert_array_equal(test(Budget(int(result.shuffles.max()))).p, result.p)
