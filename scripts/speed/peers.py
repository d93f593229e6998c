"""Install the peers, each apart from jettag's own environment."""

import json
import os
import subprocess
import sys
import venv
from contextlib import contextmanager
from pathlib import Path

HOME = Path(__file__).parents[2] / ".venv-peers"
ENERGYFLOW = [
    "energyflow==1.4.0",
    "wasserstein==1.1.0",
    "numpy==1.26.4",
    "tensorflow==2.19.1",
    "tf-keras==2.19.0",
]
WEAVER = "weaver-core==0.5.5"


def _install(python, folder, *arguments):
    if not (folder / "installed").exists():
        subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True)
        (folder / "installed").touch()


def energyflow_python():
    folder = HOME / "energyflow"
    if not (python := folder / "bin" / "python").exists():
        venv.create(folder, with_pip=True)
    _install(python, folder, *ENERGYFLOW, "scikit-learn")
    return python


@contextmanager
def energyflow(threads, jets_file):
    """Give a function that calls into energyflow_worker.py."""
    command = [energyflow_python(), Path(__file__).with_name("energyflow_worker.py"), str(threads), jets_file]
    environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": ""}
    with (
        (log := HOME / "energyflow.log").open("w") as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment
        ) as worker,
    ):

        def ask(name, *arguments):
            print(json.dumps([name, arguments]), file=worker.stdin, flush=True)
            return json.loads(worker.stdout.readline() or sys.exit(f"EnergyFlow failed; see {log}"))

        yield ask


def weaver_transformer():
    """weaver-core's class. Its model code needs only torch, so it shares this process and its allocator."""
    _install(sys.executable, HOME / "weaver", "--no-deps", "--target", HOME / "weaver", WEAVER)
    sys.path.append(str(HOME / "weaver"))
    from weaver.nn.model.ParticleTransformer import ParticleTransformer

    return ParticleTransformer
