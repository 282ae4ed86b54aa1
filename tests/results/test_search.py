import pytest

from persgp_core import Analysis
from persgp_core.results.search import gene_suggestions, matching, why_absent
from tests.inputs import INTERFERON, MATRIX, study_of


@pytest.mark.parametrize(
    ("query", "pathway"),
    [
        ("Interferon gamma response (Hallmark)", INTERFERON),
        ("NF-kB", "HALLMARK_TNFA_SIGNALING_VIA_NFKB"),
        ("IL-6", "REACTOME_INTERLEUKIN_6_SIGNALING"),
        ("JAK-STAT", "HALLMARK_IL6_JAK_STAT3_SIGNALING"),
        ("STAT1, irf7", INTERFERON),
        ("ATP5F1A", "HALLMARK_OXIDATIVE_PHOSPHORYLATION"),
    ],
)
def test_pathways_are_found_as_people_type_them(flu, query, pathway):
    found = matching(flu, flu.against_controls(), query).index
    assert pathway in found
    assert "HALLMARK_PANCREAS_BETA_CELLS" not in found


def test_genes_are_found_in_a_shared_feature_and_near_their_spelling(flu):
    assert Analysis(study_of(MATRIX.replace("IRF7", "IRF7;IGKC"))).gene_named("igkc") == "IRF7"
    assert "STAT1" in gene_suggestions(flu.genes().index, "STTA1")


def test_filtered_out_is_told_from_not_measured():
    counts = "gene,a1,a2,a3,b1,b2,b3\nIRF7,900,800,700,600,500,400\nSTAT1,90,80,70,60,50,40\nMX1,0,0,1,0,0,0\n"
    analysis = Analysis(study_of(counts, scale="counts"))
    assert "filtered out" in why_absent(analysis, "mx1")
    assert "not measured" in why_absent(analysis, "TNF")
