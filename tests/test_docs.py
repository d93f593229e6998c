"""Run the commands and examples of each page in order, on few jets and epochs."""

import re
import shlex
import tomllib
from inspect import signature
from pathlib import Path

import awkward as ak
import pytest
import uproot

import jettag
from jettag.cli.main import COMMANDS, main
from jettag.runs.folder import finished_runs
from jettag.settings import CONF, read_yaml
from jettag.training.recipe import Recipe
from tests.helpers import SMALL_PFN, write_parquet

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'(?<!-->\n)^```(sh|python|yaml)(?: title="(\S+\.\w+)")?\n(.*?)^```', re.M | re.S)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text())
]

SMALLER = {
    r" jets=\d+": " jets=120",
    r" seeds=\d+": " seeds=1",
    "jettag convert": "jettag convert overwrite=true",
    "scan=standard": "scan=quick",
    "jettag kappa": "jettag kappa retrainings=1 experiments=5",
    "jettag distill": "jettag distill seeds=1",
    " -m ": " -m data.max_jets=1000 recipe.max_epochs=1 ",  # Hydra's workers do not see this process's limits
}


@pytest.fixture
def _users_files(tmp_path, monkeypatch, pythia, herwig):
    monkeypatch.chdir(tmp_path)
    for name, jets in (("pythia", pythia[:1400]), ("herwig", herwig[:800])):
        for folder in ("my_jets", "bundled/qg"):
            write_parquet(tmp_path / folder / f"{name}.parquet", jets)
    jets = pythia[1400:]
    lists = jets.to_awkward()
    trees = {
        "jets.root": {"part_pt": lists.pt, "part_y": lists.y, "part_phi": lists.phi},
        "ntuples/1.root": {"trk_pt": 1000 * lists.pt, "trk_eta": lists.y, "trk_phi": lists.phi}
        | {"flavour": ak.Array(21 - 20 * jets.label)},
    }
    for name, columns in trees.items():
        with uproot.recreate(tmp_path / name) as file:
            file["jets"] = columns
    monkeypatch.setattr("jettag.data.datasets.BUNDLED", tmp_path / "bundled")
    parse = Recipe.parse
    brief = {"max_epochs": 2, "batch_size": 100}
    monkeypatch.setattr(Recipe, "parse", lambda options, *group: parse({**options, **brief}, *group))


def a_run():
    runs = [
        run for run in finished_runs(Path("outputs")) if run.config.recipe and run.manifest.status == "ok"
    ]
    return (runs[-1] if runs else jettag.train(SMALL_PFN)).path


def run_line(line):
    if "outputs/runs/NAME" in line:
        line = line.replace("outputs/runs/NAME", str(a_run()))
    for large, small in SMALLER.items():
        line = re.sub(large, small, line)
    program, *arguments = shlex.split(line, comments=True)
    if program == "make":
        assert re.search(rf"^{arguments[0]}:", (ROOT / "Makefile").read_text(), re.M)
    elif program == "pip":
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
        assert {*re.findall(r"\w+", arguments[-1])} <= extras.keys()
    elif program == "python":
        assert (ROOT / arguments[0]).exists()
    else:
        assert program == "jettag"
        main(arguments)


@pytest.mark.slow
@pytest.mark.usefixtures("_users_files")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page):
    names = {}
    for language, file, text in BLOCK.findall(page.read_text()):
        if file:
            Path(file).write_text(text)
        elif language == "python":
            exec(text.replace("outputs/runs/NAME", str(a_run())) if "runs/NAME" in text else text, names)
        else:
            assert language == "sh", "a YAML example needs a title, so that a command can use it"
            for line in text.replace("\\\n", "").splitlines():
                run_line(line)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_documented_with_all_its_keys(command, capsys):
    assert f'--8<-- "{command}.yaml"' in (ROOT / "docs" / "keys.md").read_text()
    assert f"::: jettag.{command}\n" in (ROOT / "docs" / "api.md").read_text()
    main([command, "--help"])
    printed = capsys.readouterr().out
    assert f"# Example: jettag {command} " in printed
    keys = read_yaml(CONF / f"{command}.yaml")
    for name, parameter in signature(getattr(jettag, command)).parameters.items():
        assert parameter.kind == parameter.VAR_KEYWORD or re.search(
            rf"^(  - (optional )?)?{name}:", printed, re.M
        )
        if name in keys and parameter.default not in (None, parameter.empty):
            default = parameter.default
            assert keys[name] == (list(default) if isinstance(default, tuple) else default), name
