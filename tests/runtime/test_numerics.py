import os
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from persgp_core.runtime import elementary
from persgp_core.runtime.components import leading_components
from persgp_core.runtime.eigen import many_eigh
from tests.inputs import ROOT


@given(st.floats(-59, 0, width=32))
def test_log_and_exp_match_the_library(x):
    np.testing.assert_allclose(elementary.exp(np.float32(x)), np.exp(x), rtol=3e-7 * (1 - x))
    for y in np.exp([x, -x]).astype(np.float32):
        np.testing.assert_allclose(elementary.log(y), np.log(float(y)), rtol=3e-7)


@given(st.integers(1, 20), st.integers(1, 25), st.integers(0, 99))
def test_many_small_matrices_match_lapack(size, rows, seed):
    factors = np.random.default_rng(seed).normal(size=(70, rows, size)) * 0.4 ** np.arange(size)
    factors[0] = 0
    matrices = factors.mT @ factors
    values, vectors = many_eigh(matrices)
    np.testing.assert_allclose(np.sort(values), np.linalg.eigvalsh(matrices), atol=1e-10)
    np.testing.assert_allclose(vectors * values[:, None] @ vectors.mT, matrices, atol=1e-10)
    np.testing.assert_allclose(vectors.mT @ vectors, np.broadcast_to(np.eye(size), vectors.shape), atol=1e-12)


def test_the_leading_components_of_a_large_matrix_match_its_svd():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(700, 20)) @ random.normal(size=(20, 900)) + random.normal(size=(700, 900))
    values, vectors = leading_components(matrix.astype(np.float32), 50)
    left, roots, _ = np.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(values[:20], roots[:20] ** 2, rtol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(left[:, :20].T @ vectors[:, :20], axis=0), 1, atol=1e-3)


def test_kernels_work_with_nowhere_to_keep_them(tmp_path):
    (tmp_path / "__pycache__").touch()  # not even root can make that folder now
    (tmp_path / "kernel.py").write_text(
        "from persgp_core.runtime.kernels import compiled\n@compiled\ndef twice(x):\n    return 2 * x\nprint(twice(21))"
    )
    homeless = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "PYTHONPATH": str(ROOT)}
    assert subprocess.check_output([sys.executable, tmp_path / "kernel.py"], env=homeless).strip() == b"42"
