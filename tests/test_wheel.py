import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_runs_read_only_in_a_fresh_environment(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT], check=True
    )  # via the sdist
    venv.create(environment := tmp_path / "environment")
    (wheel,) = tmp_path.glob("dist/*.whl")
    pip = [sys.executable, "-m", "pip", "--python", environment]
    subprocess.run(
        [*pip, "install", "--quiet", "--no-compile", "-c", ROOT / "constraints.txt", wheel], check=True
    )

    (package,) = environment.glob("lib/*/site-packages/jettag")
    subprocess.run(["chmod", "-R", "a-w", package], check=True)
    before = {*package.rglob("*")}
    (empty := tmp_path / "empty").mkdir()

    def jettag(*arguments):
        return subprocess.run(
            [environment / "bin" / "jettag", *arguments], cwd=empty, capture_output=True, text=True
        )

    done = jettag("benchmark", "data.max_jets=1000", "recipe.max_epochs=1")
    assert done.returncode == 0, done.stderr
    assert (empty / "outputs" / "report.html").exists()
    assert not [
        path for path in {*package.rglob("*")} - before if "__pycache__" not in path.parts
    ]  # root can write
    assert jettag("--version").stdout.split() == ["jettag", wheel.name.split("-")[1]]
    refused = jettag("export", f"run={next(empty.glob('outputs/runs/pfn*'))}", "output=model.onnx")
    assert refused.returncode == 1
    assert "pip install '.[onnx]'" in refused.stderr
