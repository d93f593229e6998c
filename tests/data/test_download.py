"""Against a server on this machine that answers as Zenodo does."""

import hashlib
import io
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import jettag
from jettag import JettagError
from jettag.data import download
from jettag.data.cache import cache_folder
from jettag.data.datasets import load_dataset


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.split("/")[-1].removesuffix("?download=1")
        server.asked.append(name)
        listing = [
            {"key": key, "checksum": f"md5:{hashlib.md5(v).hexdigest()}"} for key, v in server.files.items()
        ]
        body = (
            json.dumps({"files": listing}).encode() if self.path.startswith("/api/") else server.files[name]
        )
        fault = server.faults.pop(0) if server.faults and name in server.files else None
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:100], "garbled": body[::-1], None: body}[fault])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(pythia, herwig, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.asked, server.faults, rows = {}, [], [], ["sample,record,name,checksum"]
    for sample, jets, prefix in (("pythia", pythia, ""), ("herwig", herwig, "HERWIG_")):
        for index in range(3):
            part, name = jets[500 * index : 500 * (index + 1)], f"{prefix}jets_{index}.npz"
            np.savez_compressed(content := io.BytesIO(), X=part.to_padded(), y=part.label)
            server.files[name] = content.getvalue()
            rows.append(f"{sample},1,{name},sha256:{hashlib.sha256(content.getvalue()).hexdigest()}")
    (tmp_path / "files.csv").write_text("\n".join(rows))
    monkeypatch.setattr(download, "QUARK_GLUON_FILES", tmp_path / "files.csv")
    monkeypatch.setattr(download, "RETRIES", 1)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("JETTAG_ZENODO", f"http://127.0.0.1:{server.server_port}")
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def go_offline(server):
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("name", ["qg", "top"])
def test_first_use_fetches_only_what_is_needed_and_later_ones_nothing(server, name, herwig):
    load_dataset({"name": name, "max_jets": 800})
    fetched = sorted(asked for asked in server.asked if asked.endswith(".npz"))
    assert fetched == ["HERWIG_jets_0.npz", "HERWIG_jets_1.npz", "jets_0.npz", "jets_1.npz"]
    go_offline(server)
    assert (
        load_dataset({"name": name, "max_jets": 800}).shifted[0].jets.counts.tolist()
        == herwig.counts[:800].tolist()
    )


@pytest.mark.parametrize("fault", ["cut", "garbled"])
def test_a_bad_transfer_is_retried_and_leaves_no_file(server, fault):
    server.faults = [fault] * 3
    with pytest.raises(JettagError, match=r"cannot download .*jets_0\.npz"):
        jettag.download({"max_jets": 1})
    assert [file for file in cache_folder().rglob("*") if file.is_file() and file.stat().st_size > 50] == []
    assert jettag.download({"max_jets": 1})[0].read_bytes() == server.files["jets_0.npz"]


def test_offline_it_says_what_to_put_where(server):
    go_offline(server)
    place = cache_folder() / "qg" / "pythia" / "jets_0.npz"
    with pytest.raises(JettagError, match=f"put that file at {place}"):
        jettag.download("qg")
    with pytest.raises(JettagError, match="DIR/pythia and DIR/herwig"):
        jettag.download("top")


def test_energyflows_cache_is_used_where_it_is_sound(server, tmp_path):
    (theirs := tmp_path / ".energyflow" / "datasets").mkdir(parents=True)
    (theirs / "jets_0.npz").write_bytes(server.files["jets_0.npz"])
    (theirs / "HERWIG_jets_0.npz").write_bytes(b"damaged")
    assert jettag.download({"max_jets": 1})[0] == theirs / "jets_0.npz"
    assert server.asked == ["HERWIG_jets_0.npz"]


def test_two_processes_fetch_each_file_once(server):
    command = [sys.executable, "-m", "jettag", "download", "data=top"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert sorted(asked for asked in server.asked if asked.endswith(".npz")) == sorted(server.files)


def test_the_shipped_listing():
    remotes = download._quark_gluon_listing()
    assert len({remote.checksum for remote in remotes}) == len({remote.name for remote in remotes}) == 40
    assert [remote.sample for remote in remotes] == ["pythia"] * 20 + ["herwig"] * 20
