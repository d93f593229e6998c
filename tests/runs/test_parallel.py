import shutil
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jettag
from jettag import JettagError
from jettag.runs.folder import finished_runs
from jettag.training.machine import gpu_place
from tests.helpers import BRIEF, SMALL_PFN, logits_in

SCAN = [{"name": "angularity"}, SMALL_PFN | {"latent": [8, 9, 10]}]
OPTIONS = {"data": {"max_jets": 1500}, "recipe": BRIEF}


def test_gpus_fill_evenly(tmp_path):
    gpus = {"a": 0, "b": 1}
    with gpu_place(gpus, 2, tmp_path) as first, gpu_place(gpus, 2, tmp_path) as second:
        with gpu_place(gpus, 2, tmp_path) as third, gpu_place(gpus, 2, tmp_path) as fourth:
            assert [first, second, third, fourth] == [0, 1, 0, 1]
        with gpu_place(gpus, 2, tmp_path) as again:
            assert again == 0


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    jettag.benchmark(SCAN, out=(out := tmp_path_factory.mktemp("serial")), threads=1, **OPTIONS)
    return out


def assert_equal_runs(out, serial):
    for run, expected in zip(finished_runs(out), finished_runs(serial), strict=True):
        assert_array_equal(logits_in(run, "herwig"), logits_in(expected, "herwig"))


def has_slurm():
    ping = shutil.which("scontrol") and subprocess.run(
        ["timeout", "3", "scontrol", "ping"], capture_output=True
    )
    return bool(ping) and b"UP" in ping.stdout


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["joblib", "dask", "slurm"])
def test_launchers_give_the_serial_results(tmp_path, serial, name):
    launcher = {"name": name, "workers": 2} | (
        {"cluster": "local"} if name == "slurm" and not has_slurm() else {}
    )
    jettag.benchmark(SCAN, out=tmp_path, launcher=launcher, threads=1, **OPTIONS)
    assert_equal_runs(tmp_path, serial)
    assert (tmp_path / "results.csv").read_text() == (serial / "results.csv").read_text()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_a_running_dask_scheduler_with_threaded_workers(tmp_path, serial):
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        launcher = {"name": "dask", "address": cluster.scheduler_address}
        jettag.benchmark(SCAN, out=tmp_path, launcher=launcher, threads=1, **OPTIONS)
    assert_equal_runs(tmp_path, serial)


@pytest.mark.slow
@pytest.mark.parametrize("plugin", [["joblib", "hydra.launcher.n_jobs=2"], ["submitit_local"]])
def test_hydras_launchers(tmp_path, serial, plugin):
    jettag.train("angularity", out=tmp_path, **OPTIONS)
    keys = "model.latent=8,9,10 model.width=16 data.max_jets=1500 threads=1"
    keys += " recipe.max_epochs=2 recipe.batch_size=100"
    launcher = [f"hydra/launcher={plugin[0]}", *plugin[1:]]
    subprocess.run(
        [sys.executable, "-m", "jettag", "train", "-m", *keys.split(), *launcher, f"out={tmp_path}"],
        check=True,
    )
    assert_equal_runs(tmp_path, serial)


@pytest.mark.slow
def test_a_killed_worker_fails_only_its_own_run(tmp_path):
    source = (
        "import os, torch\nclass Fatal(torch.nn.Module):\n    def __init__(self): os.kill(os.getpid(), 9)"
    )
    (tmp_path / "fatal.py").write_text(source)
    scan = [{"_target_": f"{tmp_path}/fatal.py:Fatal"}, *SCAN]
    with pytest.raises(JettagError, match=r"1 of 5 runs failed: fatal.*killed"):
        jettag.benchmark(scan, out=tmp_path, launcher={"name": "joblib", "workers": 2}, **OPTIONS)
    assert len(finished_runs(tmp_path)) == 4


@pytest.mark.slow
def test_two_ddp_processes_train_as_one_does_and_score_each_jet_once(tmp_path):
    options = {"data": {"max_jets": 1500}, "recipe": {"name": "paper", "train_jets": 903} | BRIEF}
    together, alone = (
        jettag.train(SMALL_PFN, devices=count, out=tmp_path / str(count), **options) for count in (2, 1)
    )
    assert len(logits_in(together)) == 1500
    assert_allclose(logits_in(together), logits_in(alone), atol=1e-4)
    assert (together.path / "train.log").read_text().count("epoch ") == 2


@pytest.mark.slow
def test_tensorboard(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = jettag.train(SMALL_PFN, logger="tensorboard", out=tmp_path, **OPTIONS)
    events = EventAccumulator(str(run.path / "logs" / "tensorboard" / "version_0")).Reload()
    assert [event.step for event in events.Scalars("validation_loss")] == [1, 2]
