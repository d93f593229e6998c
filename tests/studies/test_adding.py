import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import jettag
from jettag import JettagError
from tests.helpers import logits_in


@pytest.fixture
def reference(tmp_path, data):
    return jettag.train("angularity", data=data, out=tmp_path)


@pytest.fixture
def rows(reference, random):
    rows = [
        (s, i, float(logit)) for s in ("pythia", "herwig") for i, logit in enumerate(logits_in(reference, s))
    ]
    return [rows[index] for index in random.permutation(len(rows))]


def as_csv(path, rows, head="sample,jet_id,logit", line="{},{},{}".format, end="\n"):
    path.write_text(end.join([head, *(line(*row) for row in rows)]), newline="")
    return path


@pytest.mark.parametrize(
    "style",
    [
        {},
        {
            "head": "\ufeffMy scores\r\n\r\nLogit\tJet ID\tSample\tnote",
            "line": "{2}\t{1}.0\t{0} \t".format,
            "end": "\r\n",
        },
        {
            "head": "sample;jet_id;logit\n;;",
            "line": lambda s, i, x: f'"{s.title()}";{i};{str(x).replace(".", ",")}',
        },
    ],
)
def test_added_scores_are_matched_by_id(tmp_path, reference, rows, style):
    run = jettag.add("mine", as_csv(tmp_path / "scores.csv", rows, **style), out=tmp_path)
    assert logits_in(run, "herwig").tolist() == logits_in(reference, "herwig").tolist()
    first, second = jettag.frontier(tmp_path).rows
    assert (first["gap_percent"], first["on_frontier"]) == (second["gap_percent"], second["on_frontier"])


def test_parquet_without_the_training_jets(tmp_path, reference, data):
    parts = {
        s: pq.read_table(reference.scores_file(s), filters=[("split", "!=", "train")])
        for s in data["samples"]
    }
    table = pa.concat_tables(part.append_column("sample", [[s] * len(part)]) for s, part in parts.items())
    pq.write_table(table, tmp_path / "scores.parquet")
    run = jettag.add("mine", tmp_path / "scores.parquet", data=data, out=tmp_path / "other")
    assert np.isnan(logits_in(run)).sum() == 3000 - len(parts["pythia"])
    assert (
        jettag.frontier(tmp_path / "other").rows[0]["gap_percent"]
        == jettag.frontier(tmp_path).rows[0]["gap_percent"]
    )
    with pytest.raises(JettagError, match="made elsewhere"):
        jettag.load_tagger(run)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[1:], "1 jet ids are missing"),
        (lambda rows: rows + rows[:1], "1 jet ids are duplicate"),
        (lambda rows: [*rows, ("herwig", 1500, 0)], "herwig: 1 jet ids are unknown: 1500"),
        (lambda rows: [*rows, ("sherpa", 0, 0)], "unknown sample 'sherpa'"),
        (lambda rows: [(*rows[0][:2], "nan"), *rows[1:]], "scored NaN"),
        (lambda rows: [(*rows[0][:2], ""), *rows[1:]], "logit is empty in data row 1"),
        (lambda rows: [(*rows[0][:2], "0,5"), *rows[1:]], "more cells than the header"),
        (lambda rows: [(*rows[0][:2], "n/a"), *rows[1:]], "logit is .n/a. in data row 1"),
        (lambda rows: [("pythia", 0.5, 0), *rows], "jet_id"),
        (lambda rows: [row for row in rows if row[0] == "herwig"], "needs scores for pythia"),
    ],
)
def test_bad_scores(tmp_path, rows, change, cause):
    with pytest.raises(JettagError, match=rf"scores\.csv: .*{cause}"):
        jettag.add("mine", as_csv(tmp_path / "scores.csv", change(rows)), out=tmp_path)
    assert len(list((tmp_path / "runs").iterdir())) == 1


def test_a_name_is_not_taken_twice(tmp_path, rows):
    first = jettag.add("mine", as_csv(tmp_path / "scores.csv", rows), out=tmp_path)
    assert jettag.add("mine", tmp_path / "scores.csv", out=tmp_path) == first
    with pytest.raises(JettagError, match="name=mine is taken"):
        jettag.add("mine", as_csv(tmp_path / "scores.csv", [(s, i, 2 * x) for s, i, x in rows]), out=tmp_path)


def test_a_tagger_that_passes_no_background_still_leads(tmp_path, rows, data):
    perfect = [(sample, i, logit + 9 * data["samples"][sample].label[i]) for sample, i, logit in rows]
    jettag.add("perfect", as_csv(tmp_path / "scores.csv", perfect), out=tmp_path)
    best = jettag.frontier(tmp_path, axes="rejection", pt_bins=[0, np.inf]).rows[-1]
    assert (best["tagger"], best["on_frontier"]) == ("perfect", True)
    assert best["rejection50_nominal"] == pytest.approx(best["rejection50_nominal_error"])
