import json
from inspect import signature

import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml
from filelock import FileLock

from jettag import read_jets
from jettag.data.datasets import BUNDLED
from jettag.data.generate import pythia, shards
from jettag.data.generate.cards import PRESETS, cards_for
from jettag.data.writer import METADATA_KEY
from jettag.errors import JettagError
from jettag.settings import CONF
from jettag.studies import generation
from jettag.studies.generation import generate

slow = pytest.mark.slow


@pytest.fixture
def output(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "JETS_PER_SHARD", 10)
    return tmp_path / "jets.parquet"


@pytest.fixture
def made(monkeypatch):
    """The sizes of the shards made in this process. The second one asked for is interrupted."""
    sizes = []

    def make_shard(shard, cards):
        sizes.append(None if len(sizes) == 1 else shard.jets)
        if sizes[-1] is None:
            raise KeyboardInterrupt
        return shards.make_shard(shard, cards)

    monkeypatch.setattr(generation, "make_shard", make_shard)
    return sizes


def test_the_command_has_the_functions_keys_and_defaults():
    defaults = {name: parameter.default for name, parameter in signature(generate).parameters.items()}
    assert yaml.safe_load((CONF / "generate.yaml").read_text()) == defaults | {"settings": []}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"process": "higgs"}, "unknown process 'higgs'"),
        ({"preset": "vinca"}, "did you mean 'vincia'"),
        ({"jets": 5}, "jets=5: .*multiple of 2"),
        ({"jets": 0}, "jets=0"),
        ({"workers": 0}, "workers=0"),
        ({"settings": {"a": 1}}, "settings="),
        ({"output": "jets.root"}, "must end in .parquet"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(JettagError, match=message):
        generate(**options)


@slow
@pytest.mark.parametrize("process", ["qg", "top"])
def test_jets_are_like_the_bundled_ones(tmp_path, capfd, process):
    jets = read_jets(generate(tmp_path / "jets.parquet", process=process, jets=400))
    reference = read_jets(BUNDLED / process / "pythia.parquet")
    assert (len(jets), jets.label.sum()) == (400, 200)
    assert 70 < jets.label[:200].sum() < 130
    for label in (0, 1):
        ours, theirs = jets.counts[jets.label == label], reference.counts[reference.label == label]
        assert ours.mean() == pytest.approx(theirs.mean(), abs=3.5 * theirs.std() / np.sqrt(len(ours)))
    pt = abs(np.add.reduceat(jets.particles["pt"] * np.exp(1j * jets.particles["phi"]), jets.offsets[:-1]))
    assert 499.99 < pt.min() < pt.max() < 550.01
    assert not np.isin(abs(jets.particles["pid"]), (12, 14, 16)).any()
    assert not set(jets.event[jets.label == 0]) & set(jets.event[jets.label == 1])
    assert capfd.readouterr() == ("", "")


@slow
def test_the_file_is_the_same_with_two_workers(output):
    one = generate(output, jets=24, workers=1)
    two = generate(output.with_stem("two"), jets=24, workers=2)
    assert one.read_bytes() == two.read_bytes()
    assert len(set(read_jets(one).event)) == 24


@slow
def test_an_interrupted_run_goes_on(output, made):
    with pytest.raises(KeyboardInterrupt):
        generate(output, jets=24, workers=1)
    assert not output.exists()
    generate(output, jets=24, workers=1)
    generate(output, jets=24, workers=1)
    assert made == [10, None, 10, 4]
    assert list(output.parent.iterdir()) == [output]
    assert output.read_bytes() == generate(output.with_stem("at_once"), jets=24, workers=1).read_bytes()


@slow
def test_changed_settings_reuse_no_shard_and_are_stored(output, made):
    with pytest.raises(KeyboardInterrupt):
        generate(output, jets=14, workers=1)
    generate(output, jets=14, workers=1, settings="111:mayDecay = off")
    assert made == [10, None, 10, 4]
    assert 111 in read_jets(output).particles["pid"]
    stored = json.loads(pq.read_schema(output).metadata[METADATA_KEY])
    assert stored["signal"][-1] == stored["background"][-1] == "111:mayDecay = off"
    assert (stored["seed"], stored["preset"], stored["clustering"]["radius"]) == (0, "pythia", 0.4)


@slow
def test_seeds_and_presets_have_their_own_streams(output):
    variants = [{}, {"seed": 1}, {"preset": "scale_up"}]
    files = [generate(output.with_stem(str(at)), jets=2, **options) for at, options in enumerate(variants)]
    assert len({event >> 32 for file in files for event in read_jets(file).event}) == 6


@slow
def test_other_files_are_never_replaced(output):
    for content, message in ((generate(output, jets=2).read_bytes(), "differs in seed"), (b"notes", "")):
        output.write_bytes(content)
        with pytest.raises(JettagError, match=f"will not replace it.*{message}"):
            generate(output, jets=2, seed=1)
        assert output.read_bytes() == content


@slow
def test_one_process_at_a_time(output):
    lock = FileLock(output.parent / ".jets.parquet.shards" / "lock")
    with lock, pytest.raises(JettagError, match="another process"):
        generate(output, jets=2)


@slow
@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_runs_silently(capfd, preset):
    cards = cards_for("qg", preset)
    assert pythia.simulate(cards.signal, cards.clustering, 1, seed=1).counts[0] > 1
    assert capfd.readouterr() == ("", "")


@slow
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("PartonLevel:MIP = on", "does not know this name"),
        ("PartonLevel:MPI = onn", "must be on or off"),
        ("PartonLevel:MPI", "NAME = VALUE"),
        ("TimeShower:alphaSvalue = high", "must be a number"),
        ("TimeShower:alphaSvalue = 5", "does not allow this value"),
        ("TimeShower:alphaSorder = 1.5", "would use 1"),
        ("Tune:pp = 99", "does not allow this value"),
        ("23:onMod = off", "does not know this name"),
        ("Random:seed = 1", "use seed="),
        ("Beams:eCM = 100", "cannot start with these settings"),
        ("PhaseSpace:pTHatMin = 20", "no jet in 40 events"),
    ],
)
def test_bad_settings_give_one_message(output, capfd, monkeypatch, setting, message):
    monkeypatch.setattr(pythia, "MAX_EVENTS_WITHOUT_A_JET", 40)
    with pytest.raises(JettagError, match=message):
        generate(output, jets=2, settings=[setting])
    assert not output.exists()
    assert capfd.readouterr() == ("", "")
