import json
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.stem)


@each_notebook
def test_it_is_stored_without_output(file):
    assert not any(cell.get("outputs") for cell in json.loads(file.read_text())["cells"])


@pytest.mark.slow
@each_notebook
@pytest.mark.filterwarnings("ignore:Jupyter is migrating")
def test_it_shows_tables_and_figures(file, tmp_path):
    import nbclient
    import nbformat

    executed = nbclient.execute(nbformat.read(file, 4), cwd=tmp_path, timeout=600)
    shown = [output for cell in executed.cells for output in cell.get("outputs", [])]
    pages = [output["data"]["text/html"] for output in shown if output.output_type == "execute_result"]
    assert pages
    assert all("<table>" in page and "±" in page and "<img" in page for page in pages)
    assert not [output.text for output in shown if "Warning" in output.get("text", "")]
