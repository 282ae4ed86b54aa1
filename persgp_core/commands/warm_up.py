"""Loads, and the first time compiles, the kernels of the main analysis."""

import numpy as np
from scipy import sparse

from persgp_core.controls.labellings import pooled_p
from persgp_core.controls.set_scores import set_sums
from persgp_core.controls.shared import shared_log_bf
from persgp_core.controls.variation import learn_variation
from persgp_core.controls.visits import Visits
from persgp_core.gp.curves import predict
from persgp_core.gp.posterior import log_evidence
from persgp_core.gp.priors import Priors
from persgp_core.pathways.permutation import Null, permutation_test


def load_kernels() -> None:
    log_evidence(np.arange(3.0), np.eye(3), Priors(length_scale=1))
    _load_test_against_controls()
    members = sparse.csr_array(np.eye(2, dtype=np.int32))
    permutation_test(members, np.eye(2, dtype=bool), Null(np.zeros(2, dtype=int)), budget=2, seed=0)
    predict(np.arange(3.0), np.eye(3), Priors(length_scale=1), np.zeros(1))


def _load_test_against_controls() -> None:
    everyone, visits = np.ones(2, dtype=bool), Visits.at(np.zeros((2, 1)), 1)
    variation = learn_variation(np.eye(2)[..., None], visits, everyone)
    pooled_p(shared_log_bf(variation, np.eye(2, dtype=bool)))
    set_sums(sparse.csr_array(np.eye(2, dtype=np.int32)), np.eye(2))
