import inspect
import multiprocessing
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import persgp_core as pg
from tests.inputs import ROOT


def test_a_type_checker_sees_the_exported_names(tmp_path):
    script = "import persgp_core as pg\nreveal_type(pg.Analysis(pg.load_study('a', 'b')).threshold())"
    (tmp_path / "script.py").write_text(script)
    finished = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "script.py"], cwd=ROOT, capture_output=True, text=True
    )
    assert re.search(r'Revealed type is "(builtins\.)?float"', finished.stdout)


@pytest.mark.parametrize("name", sorted(set(pg.__all__) - {"InputError", "Study", "GeneSets"}))
def test_each_exported_name_explains_its_parameters_and_result(name):
    exported = getattr(pg, name)
    signature, text = inspect.signature(exported), exported.__doc__
    assert [own for own in signature.parameters if not re.search(rf"(?m)^ +(\w+, )*{own}(, \w+)*: ", text)] == []
    if inspect.isfunction(exported) and signature.parameters and signature.return_annotation is not None:
        assert "Returns:" in text


def test_an_analysis_pickles_and_a_cache_takes_a_plain_path(small, tmp_path):
    analysis = pg.Analysis(small.study, small.gene_sets, small.settings, pg.Cache(str(tmp_path)))
    scores = analysis.scores()
    assert analysis.cache.disk_bytes() > scores.size
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(analysis)).scores(), scores)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_does_not_hang(small):
    small.scores()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(pg.Analysis.scores, [small]).get(timeout=60).equals(small.scores())


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
def test_a_data_frame_of_200_samples_loads_without_a_warning():
    names, random = [f"s{number}" for number in range(200)], np.random.default_rng(0)
    values = pd.concat([pd.Series(random.normal(size=3), ["A", "B", "C"], name=name) for name in names], axis=1)
    study = pg.load_study(values, pd.DataFrame({"sample": names, "group": ["case", "control"] * 100}))
    np.testing.assert_array_equal(study.to_frame()[names], values)
