"""AnnData files, read with h5py (an optional extra): X, with obs as the sample sheet and var's names."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from persgp_core.errors import InputError
from persgp_core.reading import limits
from persgp_core.reading.source import File
from persgp_core.reading.table import Table, table_of_frame


def read_h5ad(file: File) -> Table:
    try:
        import h5py
    except ImportError as error:
        raise InputError(f"To read {file.name}, install the extra for AnnData files: pip install h5py") from error
    try:
        with h5py.File(io.BytesIO(file.data)) as stored:
            values = _matrix(file.name, stored["X"])
            samples, features = _frame(stored["obs"], "sample"), _frame(stored["var"], "feature")
        frame = pd.concat([features, pd.DataFrame(values.T, columns=samples["sample"].to_numpy())], axis=1)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, IndexError, RuntimeError) as error:
        raise InputError(
            f"{file.name} is not an AnnData file with X, obs and var. Write it again with anndata 0.8 or later."
        ) from error
    return replace(table_of_frame(frame, file.name), sample_sheet=table_of_frame(samples, file.name).to_text_frame())


def _matrix(name: str, stored: Any) -> np.ndarray:
    layout = stored.attrs.get("encoding-type", "array")
    shape = tuple(map(int, stored.shape if layout == "array" else stored.attrs["shape"]))
    limits.check_samples(name, shape[0])
    limits.check_values(name, shape[0] * shape[1])
    if layout == "array":
        return np.asarray(stored)
    build = sparse.csr_array if layout == "csr_matrix" else sparse.csc_array
    matrix = build((stored["data"][:], stored["indices"][:], stored["indptr"][:]), shape=(shape[0], shape[1]))
    matrix.check_format()
    return np.asarray(matrix.toarray())


def _frame(group: Any, index_name: str) -> pd.DataFrame:
    others = {name: _column(group[name]) for name in group.attrs["column-order"] if name != index_name}
    return pd.DataFrame({index_name: _column(group[group.attrs["_index"]])} | others)


def _column(stored: Any) -> "pd.Series[Any]":
    encoding = stored.attrs.get("encoding-type", "")
    if encoding == "categorical":
        return _column(stored["categories"]).reindex(stored["codes"][:]).reset_index(drop=True)
    if encoding.startswith("nullable"):
        return _column(stored["values"]).mask(stored["mask"][:])
    column: pd.Series[Any] = pd.Series(stored.asstr()[:] if stored.dtype.kind in "OS" else stored[:])
    return column
