from persgp_core import load_gene_sets
from persgp_core.errors import listing
from persgp_core.pathways.names import readable


def test_the_longest_bundled_pathway_is_listed_whole_with_its_count():
    longest = max(map(readable, load_gene_sets("hallmark", "reactome", "go_bp").names), key=len)
    assert listing([f"{longest} in 1,200", "next"]) == f"{longest} in 1,200, next"


def test_a_runaway_name_is_cut_visibly():
    listed = listing(["x" * 100_000, "next"])
    assert listed.endswith("x…, next")
    assert len(listed) < 300
