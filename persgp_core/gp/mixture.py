"""The compiled loop that mixes the nodes' curves. Axes are as in `curves`."""

import numpy as np

from persgp_core.runtime.arrays import Floats
from persgp_core.runtime.kernels import aligned_rows, compiled

RANK_STEP = 4  # components are added four at a time, so `loadings` is padded to a multiple
_STRIP = 256  # features whose running sums fit the fastest cache; it divides every wider tile


@compiled
def mixture(loadings: Floats, projected: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean of the nodes' shape coefficients, and the lower triangle of their weighted scatter.

    West's update keeps single precision from cancelling: with d = u - mean and share = w / (total + w),
    mean += share d, and scatter += total share d d'.
    """
    tile_total, length_total, ratio_total, shape_total, rank = loadings.shape
    width = weights.shape[-1]
    means = np.empty((tile_total, shape_total, width), np.float32)
    scatters = np.empty((tile_total, shape_total * (shape_total + 1) // 2, width), np.float32)
    strip = min(width, _STRIP)
    b, scatter = aligned_rows(rank, strip, np.float32), aligned_rows(scatters.shape[1], strip, np.float32)
    mean, d = aligned_rows(shape_total, strip, np.float32), aligned_rows(shape_total, strip, np.float32)
    total, share, factor = (
        aligned_rows(1, strip, np.float32)[0],
        aligned_rows(1, strip, np.float32)[0],
        aligned_rows(1, strip, np.float32)[0],
    )
    b[:] = 0
    for tile in range(tile_total):
        for start in range(0, width, strip):
            part = slice(start, start + strip)
            mean[:], scatter[:], total[:] = 0, 0, 0
            for length in range(length_total):
                for component in range(projected.shape[2]):
                    for i in range(strip):
                        b[component, i] = projected[tile, length, component, np.uint64(start + i)]
                for ratio in range(ratio_total):
                    for i in range(strip):
                        w = weights[tile, length, ratio, np.uint64(start + i)]
                        share[i] = w / (total[i] + w)
                        factor[i] = total[i] * share[i]
                        total[i] += w
                    entry = 0
                    for shape in range(shape_total):
                        row = loadings[tile, length, ratio, shape]
                        for i in range(strip):
                            d[shape, i] = -mean[shape, i]
                        for at in range(0, rank, RANK_STEP):
                            c0, c1, c2, c3 = row[at], row[at + 1], row[at + 2], row[at + 3]
                            b0, b1, b2, b3 = b[at], b[at + 1], b[at + 2], b[at + 3]
                            for i in range(strip):
                                d[shape, i] += c0 * b0[i] + c1 * b1[i] + c2 * b2[i] + c3 * b3[i]
                        for i in range(strip):
                            mean[shape, i] += share[i] * d[shape, i]
                        for other in range(shape + 1):
                            for i in range(strip):
                                scatter[entry, i] += factor[i] * d[shape, i] * d[other, i]
                            entry += 1
            means[tile, :, part], scatters[tile, :, part] = mean, scatter
    return means, scatters
