"""The same mixed models in nlme and lme4, for tests and benchmarks. Each result has R's own `seconds`."""

import pandas as pd

from tests.r import run_r

_LMMS = """
d <- samples; d$all <- factor(1); d$group <- factor(d$group); d$t <- d$time - mean(d$time); d$u <- d$time - min(d$time)
hinges <- function(t) {
  k <- max(5, min(length(unique(t)) %/% 4, 40))
  pmax(outer(t, quantile(unique(t), 1:k / (k + 1)), "-"), 0)
}
d$Z <- hinges(d$t); d$G <- do.call(cbind, lapply(levels(d$group), function(g) d$Z * (d$group == g)))
loglik <- function(fixed, random, data, method) tryCatch(
  as.numeric(logLik(lme(fixed, random = random, data = data, method = method, control = lmeControl(opt = "optim")))),
  error = function(e) NA)
spline <- list(all = pdIdent(~Z - 1)); subject <- list(subject = pdDiag(~t))
result <- t(apply(values, 1, function(y) {
  d$y <- y; start <- proc.time()[[3]]; full <- d[!is.na(y), ]
  tests <- c(flat = loglik(y ~ group, subject, full, "ML"), common = loglik(y ~ t, c(spline, subject), full, "ML"),
    parallel = loglik(y ~ group + t, c(spline, subject), full, "ML"),
    full = loglik(y ~ group * t, c(list(all = pdBlocked(list(pdIdent(~Z - 1), pdIdent(~G - 1)))), subject), full, "ML"))
  curves <- unlist(lapply(split(d, d$group), function(own) {
    own$u <- own$time - min(own$time); own$Z <- hinges(own$u); own <- own[!is.na(own$y), ]
    c(reml0 = as.numeric(logLik(gls(y ~ u, own))), reml1 = loglik(y ~ u, spline, own, "REML"),
      reml2 = loglik(y ~ u, c(spline, list(subject = pdIdent(~1))), own, "REML"),
      reml3 = loglik(y ~ u, c(spline, list(subject = pdDiag(~u))), own, "REML"))
  }))
  c(tests, curves, seconds = proc.time()[[3]] - start)
}))"""

_TCGSA = """
B <- switch(TREND, linear = cbind(samples$time), cubic = outer(samples$time, 1:3, "^"),
  spline = splines::ns(samples$time, knots = quantile(samples$time, 1:KNOTS / (KNOTS + 1))))
B <- qr.Q(qr(B)) * sqrt(nrow(B)); colnames(B) <- paste0("b", seq_len(ncol(B))); b <- paste(colnames(B), collapse = "+")
base <- if (BASELINES == "1") "gene + (1 | gene:subject)" else "(1 | gene) + (1 | subject)"
trend <- sprintf("%s + (0 + %s | gene)", b, b)
own <- paste(sprintf("(0 + %s | gene:group)", colnames(B)), collapse = "+")
models <- if (length(unique(samples$group)) == 1) c(base, paste(base, "+", trend)) else
  paste(base, "+ group +", trend, c("", sprintf("+ group:(%s) + %s", b, own)))
result <- t(sapply(split(sets$gene, sets$pathway), function(genes) {
  d <- do.call(rbind, lapply(genes, function(g) data.frame(samples, B, gene = g, y = unlist(values[g, ]))))
  start <- proc.time()[[3]]
  fit <- function(m) deviance(lmer(paste("y ~", m), d, REML = FALSE))
  fits <- suppressWarnings(suppressMessages(sapply(models, fit)))
  c(deviance_null = fits[[1]], deviance = fits[[2]], seconds = proc.time()[[3]] - start)
}))"""


def nlme_lmms(study, features):
    """By feature: log likelihoods of the four test models, and of the four curve models in each group."""
    return run_r(
        "nlme", _LMMS, values=study.to_frame().loc[features], samples=study.samples[["subject", "group", "time"]]
    )


def lme4_tcgsa(tcgsa, pathways, knots=0):
    """By pathway: the two deviances. The study's features must be its genes."""
    cohort, settings = tcgsa.cohort, tcgsa.settings
    values = cohort.study.to_frame()[cohort.samples.index]
    sets = pd.DataFrame(
        [
            (name, gene)
            for name in pathways
            for gene in values.index[values.index.str.upper().isin(tcgsa.analysis.gene_sets[name])]
        ],
        columns=["pathway", "gene"],
    )
    script = f"TREND <- '{settings.trend}'; BASELINES <- '{settings.chosen_model}'; KNOTS <- {knots}{_TCGSA}"
    return run_r(
        "lme4",
        script,
        values=values.loc[sets["gene"].unique()],
        samples=cohort.samples[["subject", "group", "time"]],
        sets=sets,
    )
