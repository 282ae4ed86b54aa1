"""Every input ends in a study or a clear refusal. FUZZ_EXAMPLES=5000 runs a longer, unseeded search."""

import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import persgp_core as pg
from persgp_core import InputError
from persgp_core.results.replication import read_pathway_table
from persgp_core.sharing.project_contents import Project
from persgp_core.sharing.project_files import project_bytes, unzipped, zipped
from tests.inputs import MATRIX, SHEET, file, study_of
from tests.reading.test_formats import FORMATS
from tests.reading.test_matrices import SPELLINGS

fuzzing = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "150")), derandomize="FUZZ_EXAMPLES" not in os.environ
)
PIECES = [
    b'"',
    b",",
    b";",
    b"\t",
    b"\n",
    b"\r",
    b" ",
    b"#",
    b"!",
    b"-",
    b".",
    b"0",
    b"1e999",
    b"NA",
    b"\0",
    b"\xff",
    "é١²".encode(),
    b"1-Mar",
    b"2024-13-01",
    b"9" * 30,
    b"///",
    b"{",
    b"time",
    b"case",
    b"",
]
DATED = SHEET.replace(",0,", ",2024-01-20,").replace(",2,", ",2024-02-01,").replace(",10,", ",2024-03-05,")
UNPAIRED = SHEET.replace("pair", "age").replace("P1", "30")


@st.composite
def mutations(draw, seeds):
    original = draw(st.sampled_from(seeds))
    data = file(original).data
    for _ in range(draw(st.integers(1, 4))):
        at, length = draw(st.integers(0, len(data))), draw(st.sampled_from([0, 0, 1, 1, 3, 12, 10**6]))
        data = data[:at] + draw(st.sampled_from(PIECES) | st.binary(max_size=3)) + data[at + length :]
    return data


def assert_loads_or_is_refused(**inputs):
    with suppress(InputError):
        study = study_of(**inputs)
        assert study.values.shape == (len(study.features), len(study.samples))
        assert study.features.is_unique
        pg.Analysis(study, SETS).scores()


SETS = pg.load_gene_sets({"S": ["IRF7"]})


@fuzzing
@given(mutations([MATRIX, *FORMATS.values(), *SPELLINGS.values()]), st.sampled_from([SHEET, None]))
def test_matrices(data, sheet):
    assert_loads_or_is_refused(matrix=data, sheet=sheet)


@fuzzing
@given(mutations([SHEET, DATED, UNPAIRED, SHEET.replace("pair", "event_time").replace("P1", "Day 5")]))
def test_sample_sheets(data):
    assert_loads_or_is_refused(sheet=data)


@fuzzing
@given(mutations(["feature,gene\nIRF7,A /// B\nSTAT1,6772\n", "ID\tgene_assignment\nIRF7\tNM // A // x\nSTAT1\t---\n"]))
def test_annotations(data):
    assert_loads_or_is_refused(annotation=data)


@fuzzing
@given(
    mutations(["a\tna\tIRF7\tSTAT1,1\nb\t\t6772\n", '{"a": {"geneSymbols": ["IRF7"]}}', "a: IRF7, MX1\n"]),
    st.sampled_from(["s.gmt", "s.gmx", "s.json", "s.txt"]),
)
def test_gene_sets(data, name):
    with suppress(InputError):
        sets = pg.load_gene_sets(file(data, name))
        assert sets.names.is_unique
        assert sets.members.shape == (len(sets), len(sets.genes))


@pytest.mark.parametrize("text", ['""', '["IRF7"]', "null"])
def test_json_that_names_no_sets_is_refused(text):
    with pytest.raises(InputError, match="not MSigDB's JSON"):
        pg.load_gene_sets(file(text, "s.json"))


@fuzzing
@given(mutations(["analysis,pathway,p\nt,A,0.5\nt,B,1e-5\n"]))
def test_pathway_tables(data):
    with suppress(InputError):
        assert all(
            p.filter(["p", "fdr"]).stack().dropna().between(0, 1).all() for p in read_pathway_table(file(data)).values()
        )


@pytest.fixture(scope="module")
def members():
    analysis = pg.Analysis(study_of(), SETS)
    return unzipped(file(project_bytes(Project(analysis, (pg.pin_gene(analysis, "IRF7"),)))))


@fuzzing
@given(st.data())
def test_projects(members, data):
    name = data.draw(st.sampled_from(sorted(members)))
    with suppress(InputError):
        project = pg.open_project(file(zipped({**members, name: data.draw(mutations([members[name]]))})))
        assert len(project.analysis.scores()) == 2
