import sqlite3
import stat

import diskcache
import numpy as np
import pytest

from persgp_core import Analysis, Cache, Priors, load_study, revise
from persgp_core.gp import scorer
from persgp_core.pathways import enrichment
from persgp_core.runtime.memory import Memory


@pytest.fixture
def fits(monkeypatch):
    """The names of the expensive steps that ran."""
    ran = []
    for module, name in ((scorer, "log_evidence"), (scorer, "predict"), (enrichment, "permutation_test")):
        step = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args, step=step, name=name: ran.append(name) or step(*args))
    return ran


def restarted(small, folder, study=None):
    return Analysis(study or small.study, small.gene_sets, small.settings, Cache(folder))


def test_a_restart_recomputes_nothing(small, tmp_path, fits):
    first = [restarted(small, tmp_path).enrichment(window) for window in small.windows.values()]
    assert set(fits) == {"log_evidence", "predict", "permutation_test"}
    fits.clear()
    for table, window in zip(first, small.windows.values(), strict=True):
        assert restarted(small, tmp_path).enrichment(window).equals(table)
    assert fits == []


def test_a_threshold_fits_nothing_and_a_new_pair_fits_one(small, tmp_path, fits):
    fewer = restarted(small, tmp_path, revise(small.study, pairs=small.study.pairs[:5]))
    fewer.enrichment()
    fits.clear()
    fewer.with_settings(bf=6).enrichment()
    restarted(small, tmp_path).scores()
    assert fits == ["permutation_test"] + ["log_evidence"] * 3


def test_a_changed_cell_or_setting_is_never_stale(small, simulation, tmp_path):
    before = restarted(small, tmp_path)
    values = simulation.expression.copy()
    values.iloc[1234, 3] += 2
    edited = restarted(
        small, tmp_path, load_study(values, simulation.samples, simulation.annotation, time_unit="weeks")
    )
    assert ((edited.scores() - before.scores()).abs() > 0.001).to_numpy().sum() == 1
    changes = [
        {"baseline": True},
        {"priors": Priors(10)},
        {"priors": Priors(noise_scale=0.1)},
        {"seed": 1},
        {"null": "paper"},
    ]
    for change in [*changes, {"min_size": 60}, {"bf": 5.0}, {"permutations": 600}]:
        uncached = Analysis(small.study, small.gene_sets, small.settings).with_settings(**change).enrichment()
        assert not uncached.equals(before.enrichment())
        assert uncached.equals(before.with_settings(**change).enrichment())


def stored(folder, value=1.0, **options):
    return Cache(folder, **options).store("key", lambda: {"a": np.full(50_000, value)})["a"][0]


@pytest.mark.parametrize("pattern", ["*.val", "cache.db*"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data[:900] + b"?" * 9000 + data[9900:], lambda _: b"junk" * 999],
)
def test_damage_costs_time_and_heals(tmp_path, pattern, damage):
    stored(tmp_path)
    for path in tmp_path.rglob(pattern):
        path.write_bytes(damage(path.read_bytes()))
    assert stored(tmp_path) == 1
    stored(tmp_path)
    assert stored(tmp_path, value=2.0) == 1


@pytest.mark.parametrize(
    "fault", [OSError(28, "No space left on device"), sqlite3.OperationalError("readonly database")]
)
def test_a_full_or_read_only_disk_costs_only_time(tmp_path, monkeypatch, fault):
    def refuse(*_, **__):
        raise fault

    monkeypatch.setattr(diskcache.Cache, "set", refuse)
    assert stored(tmp_path) == 1
    (tmp_path / "file").touch()
    assert stored(tmp_path / "file" / "cache") == 1


class Tripwire:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_pickle_is_never_loaded(tmp_path):
    stored(tmp_path)
    with diskcache.Cache(tmp_path / "results") as raw:
        (key,) = list(raw)
        raw[key] = Tripwire(tmp_path / "unpickled")
    assert stored(tmp_path, value=2.0) == 2
    assert not (tmp_path / "unpickled").exists()


def test_the_folder_is_private_bounded_and_can_be_cleared(tmp_path):
    cache = Cache(tmp_path / "new", disk_limit=5_000_000)
    for index in range(60):
        cache.store(index, lambda: {"a": np.zeros(25_000)})
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o700
    assert 2_000_000 < cache.disk_bytes() <= 5_000_000
    cache.clear()
    assert not list(tmp_path.rglob("*.val"))
    assert cache.store(59, lambda: {"a": np.ones(1)})["a"][0] == 1


def test_large_results_displace_each_other_and_not_the_small_ones():
    memory = Memory(3_500_000)
    for number in range(20):
        memory.add(f"small {number}", np.zeros(1000))
        memory.add(f"large {number}", np.zeros(125_000))
    assert all(f"small {number}" in memory for number in range(20))
    assert [number for number in range(20) if f"large {number}" in memory] == [17, 18, 19]
    memory.add("a cohort's", np.zeros(500_000))
    assert all(key in memory for key in ("a cohort's", "large 17", "small 0"))
