import shutil
import subprocess
import sys

import pytest

from jettag.data import cache, loading
from jettag.data.datasets import load_dataset
from jettag.data.readers import source_of
from jettag.data.readers.layouts import Reading
from tests.helpers import write_parquet


@pytest.fixture
def files(tmp_path, pythia, monkeypatch):
    monkeypatch.setattr(loading, "CACHED_FROM_BYTES", 0)
    for index in range(3):
        write_parquet(
            tmp_path / "jets" / "pythia" / f"{index}.parquet", pythia[1000 * index : 1000 * (index + 1)]
        )
    return tmp_path / "jets" / "pythia"


def load(files, max_jets=None):
    return loading.load_sample(source_of(files), Reading(), max_jets)


def entries():
    return sorted(path.parent for path in cache.cache_folder().rglob("index.json"))


def test_a_moved_sample_is_mapped_and_not_read(files, pythia, monkeypatch):
    assert load(files).digest == pythia.digest
    monkeypatch.setattr(loading, "stream", None)
    mapped = load_dataset(shutil.move(files.parent, files.parent.with_name("moved"))).nominal.jets
    assert mapped.digest == pythia.digest
    assert not mapped.particles["pt"].flags.writeable


def test_changed_added_and_unneeded_files(files, pythia, herwig):
    assert (len(load(files)), len(load(files, 1500))) == (3000, 1500)
    write_parquet(files / "3.parquet", herwig)
    assert (len(load(files)), len(load(files, 1500)), len(entries())) == (4500, 1500, 3)
    write_parquet(files / "1.parquet", herwig[:1000])
    assert load(files, 1500).counts[1000:].tolist() == herwig.counts[:500].tolist()


def test_a_damaged_entry_is_made_again(files, pythia):
    load(files)
    (entries()[0] / "5.bin").write_bytes(b"short")
    assert load(files).digest == pythia.digest


@pytest.mark.parametrize(
    "mishap",
    [
        "import os; os.fsync = lambda file: os.kill(os.getpid(), 9)",
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))",
    ],
    ids=["killed", "disk full"],
)
def test_a_mishap_leaves_no_entry(files, pythia, mishap):
    code = (
        "from jettag.data import loading, readers; loading.CACHED_FROM_BYTES = 0;"
        f"{mishap}; source = readers.source_of({str(files)!r});"
        "print(loading.load_sample(source, readers.Reading(), None).digest)"
    )
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (process.returncode, process.stdout.strip()) == (
        (-9, "") if "kill" in mishap else (0, pythia.digest)
    )
    assert not entries()
    assert load(files).digest == pythia.digest
    assert not list(cache.cache_folder().rglob(".draft"))
