import numpy as np
import pytest
from hypothesis import settings

import jettag
from jettag.data.datasets import BUNDLED
from tests.helpers import write_parquet

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("JETTAG_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def pythia():
    return jettag.read_jets(BUNDLED / "qg" / "pythia.parquet", 3000)


@pytest.fixture(scope="session")
def herwig():
    return jettag.read_jets(BUNDLED / "qg" / "herwig.parquet", 1500)


@pytest.fixture(scope="session")
def data(pythia, herwig):
    return {"samples": {"pythia": pythia, "herwig": herwig}}


@pytest.fixture
def folder(tmp_path, pythia, herwig):
    for name, jets in (("pythia", pythia), ("herwig", herwig)):
        write_parquet(tmp_path / "jets" / f"{name}.parquet", jets)
    return tmp_path / "jets"


@pytest.fixture
def random():
    return np.random.default_rng(0)
