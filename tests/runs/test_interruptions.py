"""Real processes, stopped in the middle of a scan."""

import resource
import signal
import subprocess
import sys
import time

import pytest
from numpy.testing import assert_array_equal

from jettag.runs.folder import finished_runs
from tests.helpers import logits_in

SCAN = "- {name: angularity}\n- {name: pfn, latent: [8, 9], width: 100}"


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    (scan := tmp_path_factory.mktemp("scan") / "scan.yaml").write_text(SCAN)

    def start(out, **options):
        keys = [f"scan={scan}", "data.max_jets=2000", "recipe.max_epochs=12", "threads=1", f"out={out}"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-m", "jettag", "benchmark", *keys], **pipes, **options)

    return start


def outcome(process):
    errors = process.communicate()[1]
    return process.returncode, errors


@pytest.fixture(scope="module")
def unbroken(start, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    assert outcome(start(out))[0] == 0
    return out


def assert_it_goes_on(start, out, unbroken):
    kept = {run.path: run.weights_file.stat().st_mtime_ns for run in finished_runs(out)}
    assert 0 < len(kept) < 3
    assert outcome(start(out))[0] == 0
    assert (
        kept.items() < {run.path: run.weights_file.stat().st_mtime_ns for run in finished_runs(out)}.items()
    )
    for run, expected in zip(finished_runs(out), finished_runs(unbroken), strict=True):
        assert_array_equal(logits_in(run, "herwig"), logits_in(expected, "herwig"))
    assert not list(out.rglob("*.part"))


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 143)]
)
def test_a_signal(start, unbroken, tmp_path, stop, status):
    process = start(tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    while not (
        begun := [log for log in tmp_path.glob("runs/pfn-8*/train.log") if "epoch 2," in log.read_text()]
    ):
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(stop)
    code, errors = outcome(process)
    assert (code, "Traceback" in errors) == (status, False)
    assert_it_goes_on(start, tmp_path, unbroken)
    log = begun[0].read_text()
    assert (log.count("resuming"), log.count("epoch 1,")) == (1, 1)


def test_no_room_to_write(start, unbroken, tmp_path):
    code, errors = outcome(
        start(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2))
    )
    assert (code, "Traceback" in errors) == (1, False)
    assert "2 of 3 runs failed" in errors
    assert_it_goes_on(start, tmp_path, unbroken)
