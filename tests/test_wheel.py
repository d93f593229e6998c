import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_wheel_holds_all_that_a_benchmark_needs(tmp_path):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site]
    subprocess.run([*install, Path(__file__).parents[1]], check=True)
    code = "import jettag.cli.main as cli; print(cli.__file__); cli.main()"
    command = [sys.executable, "-c", code, "benchmark", "data.max_jets=1000", "recipe.max_epochs=1"]
    printed = subprocess.check_output(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True
    )
    assert printed.startswith(str(site))
    assert (tmp_path / "outputs" / "report.html").exists()
