"""AnnData files, read with h5py (an optional extra): X, with obs as the sample sheet and var's names."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from persgp_core.errors import InputError, listing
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
            base, notes = _log_base(stored), _other_values(stored)
        if base is not None:
            values = values * np.log2(base)
        frame = pd.concat([features, pd.DataFrame(values.T, columns=samples["sample"].to_numpy())], axis=1)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, IndexError, RuntimeError) as error:
        raise InputError(
            f"{file.name} is not an AnnData file with X, obs and var. Write it again with anndata 0.8 or later."
        ) from error
    sheet = table_of_frame(samples, file.name).to_text_frame()
    scale = None if base is None else ("log2", f"the file says log1p with base {base:.4g}, which was converted")
    table = table_of_frame(frame, file.name)
    return replace(table, sample_sheet=sheet, other_names=sheet.iloc[:, ::-1], scale=scale, notes=notes)  # type: ignore[arg-type]


def _log_base(stored: Any) -> float | None:
    """Scanpy's log1p leaves a record; with no base in it, the logs are natural."""
    if "uns/log1p" not in stored:
        return None
    base = stored.get("uns/log1p/base")
    return float(base[()]) if base is not None and base.shape == () else float(np.e)


def _other_values(stored: Any) -> tuple[str, ...]:
    others = [f"the layer {name}" for name in stored.get("layers", ())]
    if "raw/X" in stored:
        others.append("raw")
    return (f"X was read. The file also has {listing(others)}; to use one, save it as X.",) if others else ()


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
    others = {
        f"{name} (column)" if name == index_name else name: _column(group[name]) for name in group.attrs["column-order"]
    }
    return pd.DataFrame({index_name: _column(group[group.attrs["_index"]])} | others)


def _column(stored: Any) -> "pd.Series[Any]":
    encoding = stored.attrs.get("encoding-type", "")
    if encoding == "categorical":
        return _column(stored["categories"]).reindex(stored["codes"][:]).reset_index(drop=True)
    if encoding.startswith("nullable"):
        return _column(stored["values"]).mask(stored["mask"][:])
    column: pd.Series[Any] = pd.Series(stored.asstr()[:] if stored.dtype.kind in "OS" else stored[:])
    return column
