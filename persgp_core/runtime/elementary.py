"""Single-precision log and exp for compiled loops.

The C library's are calls, which keep a loop from running on many numbers at once.
"""

import numpy as np

from persgp_core.runtime.kernels import compiled

_LOG_2, _LOG2_E = np.float32(np.log(2)), np.float32(np.log2(np.e))
_ROOT_HALF_BITS = 0x3F3504F3
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_LEAST_EXPONENT = np.float32(-60)  # keeps out subnormal numbers, which are slow


@compiled
def log(x: np.float32) -> np.float32:
    """For x > 0. With x = 2^e m and s = (m - 1) / (m + 1): log x = e log 2 + 2 (s + s^3/3 + s^5/5 + s^7/7)."""
    bits = np.float32(x).view(np.int32)
    e = np.int32(np.int32(bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS)
    m = np.int32(bits - np.int32(e << _MANTISSA_BITS)).view(np.float32)
    s = (m - np.float32(1)) / (m + np.float32(1))
    series = np.float32(2) + s * s * (np.float32(2 / 3) + s * s * (np.float32(2 / 5) + s * s * np.float32(2 / 7)))
    return np.float32(np.float32(e) * _LOG_2 + s * series)


@compiled
def exp(x: np.float32) -> np.float32:
    """For x <= 0; never under exp(-60). With x = n log 2 + f: exp x = 2^n times Taylor's series in f."""
    x = max(x, _LEAST_EXPONENT)
    n = np.int32(x * _LOG2_E - np.float32(0.5))
    f = x - np.float32(n) * _LOG_2
    tail = np.float32(1 / 6) + f * (np.float32(1 / 24) + f * (np.float32(1 / 120) + f * np.float32(1 / 720)))
    series = np.float32(1) + f * (np.float32(1) + f * (np.float32(1 / 2) + f * tail))
    return np.float32(series * np.int32(np.int32(n + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float32))
