import pytest
from hypothesis import HealthCheck, settings

from persgp_core import Analysis, Settings, Window, load_gene_sets, open_sample, simulate

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("PERSGP_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PERSGP_DATA_DIR", str(tmp_path / "kept"))


@pytest.fixture(scope="session")
def flu():
    """With Hallmark and Reactome."""
    sample = open_sample("flu")
    return Analysis(sample.study, load_gene_sets(), sample.settings)


@pytest.fixture(scope="session")
def simulation():
    return simulate(load_gene_sets("hallmark"), genes=1500, probes=2400, planted=2, seed=1)


@pytest.fixture(scope="session")
def small(simulation):
    settings = Settings(windows=(Window.before_event(26),), permutations=5000)
    return Analysis(simulation.study(), load_gene_sets("hallmark"), settings)


@pytest.fixture(scope="session")
def files(simulation, tmp_path_factory):
    """The small simulation's three input files."""
    folder = tmp_path_factory.mktemp("study")
    paths = {name: folder / f"{name}.csv" for name in ("expression", "samples", "annotation")}
    for name, path in paths.items():
        getattr(simulation, name).to_csv(path, index=name == "expression")
    return paths


@pytest.fixture(scope="session")
def cohort_simulation():
    return simulate(load_gene_sets("hallmark"), genes=1200, probes=1200, pairs=54, planted=3, subtypes=3, seed=2)


@pytest.fixture(scope="session")
def cohort(cohort_simulation):
    return Analysis(cohort_simulation.study(), load_gene_sets("hallmark"))
