import json
from xml.etree import ElementTree

import altair as alt
import pandas as pd
import pytest

import persgp_core as pg
from persgp_core import Window, sample_quality
from persgp_core.charts import (
    comparison,
    design,
    funnel,
    heat_map,
    lmms,
    peep,
    quality,
    robustness,
    tcgsa,
    thresholds,
    views,
)
from persgp_core.charts.figure import Recipe
from persgp_core.pathways.names import readable

WINDOW = Window.before_event(26)
FIGURES = {
    "timeline": lambda a: design.timeline(a.study, [WINDOW, Window(40, 60)]),
    "distributions": lambda a: quality.distributions(sample_quality(a.study)),
    "missing": lambda a: quality.missing_values(sample_quality(a.study)),
    "components": lambda a: quality.components(sample_quality(a.study), "time", "weeks"),
    "errors": lambda a: robustness.prediction_errors(pg.leave_one_visit_out(a)),
    "coverage": lambda a: robustness.band_coverage(pg.leave_one_visit_out(a)),
    "noise": lambda a: robustness.noise_levels(pg.added_noise(a), 2),
    "scan": lambda a: robustness.scan_map(pg.window_scan(a, 4, 40), 0.1, "Start"),
    "fdr": lambda a: heat_map.p_value_map(pg.across_thresholds(a), "Title", "", "FDR", "BF", 0.1),
    "hit counts": lambda a: comparison.hit_counts(pg.compare_methods(a).counts()),
    "upset": lambda a: comparison.upset(pd.Series(["10", "11", "11"]), ["one", "two"], "Title"),
    "replication": lambda a: comparison.replication_scatter(pg.replication(a.pathways(), a.pathways(WINDOW)["p"])),
    **{
        f"{kind}, {test}": lambda a, kind=kind, test=test: views.draw(
            a, Recipe(kind, None, a.hits().index[0], test=test)
        )
        for kind in ("themes", "map", "pathway")
        for test in ("controls", "paper")
    },
    **{
        kind: lambda a, kind=kind: views.draw(a, Recipe(kind, None, "case02"))
        for kind in ("people", "patient genes", "patient pathways")
    },
    "activity": lambda a: views.draw(a, Recipe("activity", None, a.hits().index[0])),
    "band": lambda a: views.draw(a, Recipe("band", WINDOW, a.study.genes[0])),
    "band at one time": lambda _: views.draw(pg.open_sample("tb"), Recipe("band", None, "GBP5")),
    "profiles": lambda a: peep.personal_profiles(pg.Peep(a)),
    "sharing": lambda a: peep.sharing(pg.Peep(a).sharing(), 3),
    "boxes": lambda a: peep.by_group(pg.Peep(a).overlaps(), "jaccard", "Title", "Jaccard", ""),
    "roc": lambda a: peep.roc(pg.Peep(a).classification()),
    "cut-offs": lambda a: peep.cut_offs(pg.Peep(a).classification()),
    "weights": lambda a: funnel.weights_map(pg.Funnel(a).weights_of(pg.Funnel(a).example_gene()), "gene"),
    "filter": lambda a: lmms.filter_scatter(pg.Lmms(a.with_settings(lmms=pg.LmmsSettings(filter="cut-offs")))),
    "splines": lambda a: lmms.feature_curves(pg.Lmms(a), a.study.features[0], "Title"),
    "clusters": lambda a: lmms.cluster_profiles(pg.Lmms(a).clustering("case"), "case", "curves", "weeks"),
    "dunn": lambda a: lmms.dunn_indices(pg.Lmms(a).dunn_table("case").reset_index()),
    "trend map": lambda a: tcgsa.trend_map(pg.Tcgsa(a), pg.Tcgsa(a).pathways().index[:3], "Title"),
    "set trends": lambda a: tcgsa.set_trends(pg.Tcgsa(a), pg.Tcgsa(a).pathways().index[0]),
    "bf": lambda a: thresholds.bf_distribution(a.scores().to_numpy(), 4),
    "kl": lambda a: thresholds.kl_density(a.derived_kl_threshold(WINDOW), 200, "window"),
    "counts": lambda a: thresholds.de_counts(a.calls().counts, a.control_counts()),
    "overlap": lambda a: thresholds.de_overlap(a.calls()),
    "curves": lambda a: views.draw(a, Recipe("gene", WINDOW, a.study.genes[0])),
}


def assert_draws(figure):
    """Valid Vega-Lite whose SVG has marks for its data."""
    alt.VConcatChart.validate(
        {"vconcat": [{k: v for k, v in figure.spec.items() if k not in ("$schema", "config", "params")}]}
    )
    json.dumps(figure.standalone(), allow_nan=False)
    svg = ElementTree.fromstring(figure.image("svg"))
    assert any("role-mark" in group.get("class", "") and len(group) for group in svg.iter())


@pytest.mark.parametrize("name", FIGURES)
def test_each_chart_is_valid_and_draws_its_data(small, name):
    assert_draws(FIGURES[name](small))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("HALLMARK_IL6_JAK_STAT3_SIGNALING", "IL6 JAK STAT3 signaling (Hallmark)"),
        ("GOBP_RRNA_PROCESSING", "rRNA processing (GO)"),
        ("GOBP_RESPONSE_TO_CAMP", "Response to cAMP (GO)"),
        ("REACTOME_DEFECTIVE_CFTR_CAUSES_CYSTIC_FIBROSIS", "Defective CFTR causes cystic fibrosis (Reactome)"),
        ("my_set <b>", "my_set <b>"),
    ],
)
def test_readable_names(name, expected):
    assert readable(name) == expected
