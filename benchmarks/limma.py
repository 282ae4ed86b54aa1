"""limma's gene set tests for repeated samples, as a careful analyst would run them."""

import numpy as np
import pandas as pd

from tests.r import run_r

_SETUP = """
y <- as.matrix(values)
index <- split(members$gene + 1, members$set)
case <- as.numeric(sheet$group == "case")
time <- as.numeric(scale(sheet$time))
filled <- ifelse(is.na(y), rowMeans(y, na.rm = TRUE), y)
straight <- model.matrix(~ time * case)
correlation_in <- function(design, rows) {
  suppressWarnings(duplicateCorrelation(y[rows, ], design, block = sheet$subject)$consensus.correlation)
}
fry_fdr <- function(correlation) {
  p <- sapply(3:4, function(term) {
    tested <- fry(filled, index, straight, term, block = sheet$subject, correlation = correlation, sort = "none")
    pmin(tested$PValue, tested$PValue.Mixed)
  })
  p.adjust(pmin(1, 4 * apply(p, 1, min)), "BH")
}
"""
_BOTH = """
curved <- model.matrix(~ splines::ns(time, 3) * case)
correlation <- correlation_in(curved, round(seq(1, nrow(y), length.out = 300)))
fit <- suppressWarnings(eBayes(lmFit(y, curved, block = sheet$subject, correlation = correlation)))
p <- topTable(fit, coef = 5:8, number = Inf, sort.by = "none")$P.Value
z <- qnorm(pmin(pmax(ifelse(is.na(p), 0.5, p), 1e-300), 1 - 1e-12), lower.tail = FALSE)
camera <- cameraPR(z, index, sort = FALSE)
one_sided <- ifelse(camera$Direction == "Up", camera$PValue / 2, 1 - camera$PValue / 2)
result <- data.frame(camera = p.adjust(one_sided, "BH"), fry = fry_fdr(correlation))
"""
_TIMED = "result <- data.frame(seconds = system.time(fry_fdr(correlation_in(straight, seq_len(nrow(y)))))[[3]])"


def _run(analysis, script):
    genes = analysis.participants().genes
    sets, members = analysis.sets_within(genes).members.nonzero()
    return run_r(
        "limma",
        _SETUP + script,
        values=analysis.study.to_frame().iloc[genes.features].reset_index(drop=True),
        sheet=analysis.study.samples[["subject", "group", "time"]],
        members=pd.DataFrame({"set": sets, "gene": members}),
    )


def limma_fdr(analysis):
    """By set: `camera`, on the F-test of splines; and `fry`, directional and mixed, on level and slope."""
    return _run(analysis, _BOTH).set_axis(analysis.sets_within(analysis.participants().genes).sets)


def limma_seconds(analysis):
    """Of `duplicateCorrelation` and `fry`, without starting R or reading the data."""
    return float(np.squeeze(_run(analysis, _TIMED)))
