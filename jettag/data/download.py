"""The paper's public sets, from Zenodo."""

import csv
import json
import logging
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pooch
import requests
from filelock import FileLock
from natsort import natsorted

from jettag.data.cache import cache_folder
from jettag.errors import JettagError, unknown
from jettag.files import as_path, write_bytes
from jettag.progress import progress

log = logging.getLogger(__name__)

QUARK_GLUON_FILES = Path(__file__).with_name("qg_files.csv")
TOP_RECORD = "16986897"
ENERGYFLOW_CACHE = "~/.energyflow/datasets"
RETRIES = 3
_TIMEOUT = 30


class Remote(NamedTuple):
    sample: str
    record: str
    name: str
    checksum: str

    @property
    def url(self) -> str:
        return f"{_zenodo()}/records/{self.record}/files/{self.name}?download=1"


def fetch_set(name: str, max_jets: int | None) -> dict[str, list[Path]]:
    """Each sample's files: as many as hold `max_jets`."""
    listings = {"qg": _quark_gluon_listing, "top": _top_listing}
    if name not in listings:
        raise unknown("public set", name, list(listings))
    files: dict[str, list[Path]] = {}
    jets: dict[str, int] = {}
    for remote in listings[name]():
        if max_jets is None or jets.get(remote.sample, 0) < max_jets:
            files.setdefault(remote.sample, []).append(
                file := _fetch(remote, cache_folder() / name / remote.sample)
            )
            with np.load(file) as arrays:
                jets[remote.sample] = jets.get(remote.sample, 0) + len(
                    arrays["y" if "y" in arrays else "labels"]
                )
    return files


def _zenodo() -> str:
    return os.environ.get("JETTAG_ZENODO", "https://zenodo.org").rstrip("/")


def _quark_gluon_listing() -> list[Remote]:
    return [
        Remote(**row) for row in csv.DictReader(QUARK_GLUON_FILES.read_text(encoding="utf-8").splitlines())
    ]


def _top_listing() -> list[Remote]:
    """From the record itself, and kept for use offline."""
    kept, url = cache_folder() / "top" / ".listing.json", f"{_zenodo()}/api/records/{TOP_RECORD}"
    if kept.exists():
        return [Remote(*row) for row in json.loads(kept.read_bytes())]
    by_hand = f"put the .npz files of {_zenodo()}/records/{TOP_RECORD} in DIR/pythia and DIR/herwig"
    by_hand += ", and use data=folder data.path=DIR"
    try:
        response = requests.get(url, timeout=_TIMEOUT)
        response.raise_for_status()
        # Zenodo has served both spellings of the name, and the checksum with and without its algorithm.
        named = {
            entry.get("key") or entry["filename"]: entry["checksum"] for entry in response.json()["files"]
        }
    except (requests.RequestException, KeyError) as error:
        raise JettagError(f"cannot list {url} ({type(error).__name__}); {by_hand}") from error
    listing = [
        Remote(
            "herwig" if "herwig" in name.lower() else "pythia", TOP_RECORD, name, f"md5:{md5.split(':')[-1]}"
        )
        for name, md5 in natsorted(named.items())
        if name.endswith(".npz") and Path(name).name == name
    ]
    if len({remote.sample for remote in listing}) < 2:
        raise JettagError(f"cannot tell Pythia from Herwig among {', '.join(named)}; {by_hand}")
    write_bytes(kept, json.dumps(listing).encode())
    return listing


def _fetch(remote: Remote, folder: Path) -> Path:
    target = folder / remote.name
    checked = folder / f".{remote.name}.checked"
    places = [target, as_path(ENERGYFLOW_CACHE) / remote.name]

    def stamp(file: Path) -> bytes:
        return f"{remote.checksum} {file} {file.stat().st_size} {file.stat().st_mtime_ns}".encode()

    for file in places:
        if file.exists() and checked.exists() and checked.read_bytes() == stamp(file):
            return file
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f".{remote.name}.lock"):
        sound = (
            file for file in places if file.exists() and pooch.hashes.hash_matches(file, remote.checksum)
        )
        found = next(sound, None) or _download(remote, target)
        write_bytes(checked, stamp(found))
    return found


def _download(remote: Remote, target: Path) -> Path:
    """Into a hidden folder, which the next attempt clears if this one is killed."""
    draft = target.with_name(f".{remote.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    store = pooch.create(draft, "", registry={remote.name: remote.checksum}, urls={remote.name: remote.url})
    store.retry_if_failed = RETRIES
    pooch.get_logger().setLevel(logging.WARNING)
    log.info("downloading %s", remote.url)
    try:
        with progress(remote.name, 1) as advance:
            downloader = pooch.HTTPDownloader(_Bar(advance), chunk_size=2**20, timeout=_TIMEOUT)
            return Path(store.fetch(remote.name, downloader=downloader)).replace(target)
    except (requests.RequestException, ValueError) as error:
        cause = type(error).__name__ if isinstance(error, requests.RequestException) else "wrong checksum"
        raise JettagError(f"cannot download {remote.url} ({cause}); put that file at {target}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@dataclass
class _Bar:
    """What pooch expects of a progress bar."""

    advance: Any
    total: int = 0

    def update(self, size: int) -> None:
        self.advance(size / self.total if self.total else 0)

    def reset(self) -> None: ...

    def close(self) -> None: ...
