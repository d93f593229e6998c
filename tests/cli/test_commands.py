import csv
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import jettag
from jettag.cli.main import COMMANDS, main
from tests.helpers import logits_in, write_parquet


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_benchmark(tmp_path, capsys):
    main(["benchmark", "data.max_jets=2000", "recipe.max_epochs=1"])
    printed = capsys.readouterr()
    assert printed.out.splitlines()[-2:] == ["wrote outputs/frontier.png, .pdf", "wrote outputs/report.html"]
    assert "±" in printed.out
    assert not set("\r\x1b") & set(printed.out + printed.err)
    table = (tmp_path / "outputs" / "results.csv").read_text()
    families = {row["family"] for row in csv.DictReader(table.splitlines())}
    assert families == {"angularity", "multiplicity", "dnn", "efn", "pfn"}
    assert [entry.name for entry in tmp_path.iterdir()] == ["outputs"]

    jettag.benchmark(data={"max_jets": 2000}, recipe={"max_epochs": 1})
    main(["frontier"])
    assert (tmp_path / "outputs" / "results.csv").read_text() == table


def test_a_sweep(tmp_path):
    main(["train", "-m", "model=angularity", "model.beta=1,2", "data.max_jets=500"])
    assert len(list(tmp_path.glob("outputs/runs/*/manifest.json"))) == 2


@pytest.mark.parametrize("name", ["2027", "données (1), [a]=b's ${x}", "null"])
def test_score_with_any_path(tmp_path, data, pythia, name):
    run = jettag.train("angularity", data=data, out=name)
    write_parquet(tmp_path / name / "in.parquet", pythia, label=None, event=None)
    main(["frontier", f"out={name}"])
    main(["score", f"run={run.path}", f"input={name}/in.parquet", f"output={name}/new/out.parquet"])
    table = pq.read_table(tmp_path / name / "new" / "out.parquet")
    assert table["jet_id"].to_pylist() == list(range(len(pythia)))
    assert_allclose(table["logit"], logits_in(run))


def test_score_never_replaces_jets(folder):
    run, file = jettag.train("angularity", data=folder), folder / "herwig.parquet"
    before = file.read_bytes()
    with pytest.raises(jettag.JettagError, match="will not replace"):
        jettag.score(run, file, file)
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("benchmrk", "did you mean 'benchmark'"),
        ("benchmark sead=1", "unknown key 'sead'"),
        ("benchmark +sead=1", "unknown key 'sead'"),
        ("benchmark quick", "KEY=VALUE"),
        ("benchmark scan=quik", "did you mean 'quick'"),
        ("benchmark data=folder", "needs data.path"),
        ("benchmark data=folder data.path=absent", "absent: no such folder"),
        ("benchmark data.nominal=sherpa", "choices: herwig, pythia, vincia"),
        ("benchmark data.max_jets=5", "too few"),
        ("train model.latnet=3", "unknown key 'model.latnet'"),
        ("train +model.latnet=3", "unknown key 'model.latnet'"),
        ("train model=pnf", "did you mean 'pfn'"),
        ("train model.latent=0", "model.latent=0: input should be greater"),
        ("train model.latent=1,2", "-m"),
        ("train model.latent=[", "cannot parse"),
        ("train model=part model.heads=3", "2, 4 or 8"),
        ("train recipe.max_epochs=many", "recipe.max_epochs=many"),
        ("train model=null", "unknown model"),
        ("benchmark launcher.workers=2", "launcher=serial has no key"),
        ("train seed=-1", "seed=-1"),
        ("train device=tpu", "device=tpu"),
        ("train device=cuda:99", "CUDA devices"),
        ("frontier", "no finished runs"),
        ("score input=a.parquet", "run is required"),
        ("score run=absent input=a.parquet", "absent: no such run"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(tmp_path, capsys, command, cause):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    assert cause in stop.value.code
    assert "\n" not in stop.value.code
    assert capsys.readouterr().err == ""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_an_example(command, capsys):
    main([command, "--help"])
    assert f"Example: jettag {command}" in capsys.readouterr().out


def test_help_and_statistics_do_not_import_torch():
    code = "import sys, jettag.stats, jettag.cli.main as c; c.main(['-h']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
