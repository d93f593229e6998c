"""Run Pythia 8 until it has given enough jets."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from jettag.data.clustering import PARTONS, Clustering, Event, cluster
from jettag.data.jets import Array, Jets
from jettag.errors import JettagError, needs_extra

MAX_SEED = 900_000_000
EVENTS_PER_BATCH = 20
MAX_EVENTS_WITHOUT_A_JET = 1000

_FIRST_INCOMING = 3  # its row in Pythia's record of the hard process
_STDOUT = 1
_FLAG_WORDS = ("on", "off", "true", "false", "yes", "no", "1", "0")


def simulate(card: Sequence[str], clustering: Clustering, count: int, seed: int) -> Jets:
    """`count` unlabelled jets. Event numbers hold the seed, so they differ between random streams."""
    pythia = configured(card)
    pythia.readString("Random:setSeed = on")
    pythia.readString(f"Random:seed = {seed}")
    parts: list[Jets] = []
    found, tried, last_success = 0, 0, 0
    with _captured_output() as first_error:
        if not pythia.init():
            raise JettagError(f"Pythia cannot start with these settings: {first_error()}")
        while found < count:
            numbers = range(tried, tried + EVENTS_PER_BATCH)
            events = [_event(pythia, seed << 32 | number) for number in numbers if pythia.next()]
            tried += EVENTS_PER_BATCH
            if events and (jets := cluster(events, clustering, found)):
                parts.append(jets)
                found, last_success = found + len(jets), tried
            elif tried - last_success >= MAX_EVENTS_WITHOUT_A_JET:
                cause = f"none passes the cuts {clustering}" if events else first_error()
                raise JettagError(f"these settings gave no jet in {tried - last_success} events: {cause}")
    return Jets.concatenate(parts)[:count]


def configured(card: Sequence[str]) -> Any:
    """A Pythia that has read the card, and has taken every line as it was meant."""
    with needs_extra("generate"):
        import pythia8mc

    pythia = pythia8mc.Pythia("", False)
    with _captured_output():
        for line in card:
            if fault := _apply(pythia, line):
                raise JettagError(f"Pythia setting '{line}': {fault}")
    return pythia


def _apply(pythia: Any, line: str) -> str | None:
    """Say what is wrong with a line. Pythia itself reads a mode of 1.5 as 1, and any odd word as off."""
    if not (parts := re.fullmatch(r"\s*(\w[^\s=]*)\s*=\s*(\S.*?)\s*", line)):
        return "it must have the form NAME = VALUE"
    name, value = parts.groups()
    settings = pythia.settings
    if name.lower().startswith("random:"):
        return "each shard needs its own random stream; use seed="
    if settings.isFlag(name) and value.lower() not in _FLAG_WORDS:
        return "the value must be on or off"
    stored = settings.parm if settings.isParm(name) else settings.mode if settings.isMode(name) else None
    if stored and not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
        return "the value must be a number"
    if not pythia.readString(line, False):
        return "Pythia does not allow this value" if stored else "Pythia does not know this name"
    if stored and stored(name) != float(value):
        return f"Pythia does not allow this value, and would use {stored(name):g}"
    return None


def _event(pythia: Any, number: int) -> Event:
    final = [particle for particle in pythia.event.particles() if particle.isFinal()]
    hard = [p for p in pythia.process.particles() if p.mother1() == _FIRST_INCOMING and p.idAbs() in PARTONS]
    pid = np.array([particle.id() for particle in final], np.int32)
    return Event(number, pythia.infoPython().weight(), _momenta(final), pid, _momenta(hard))


def _momenta(particles: list[Any]) -> Array:
    return np.reshape([(p.px(), p.py(), p.pz(), p.e()) for p in particles], (-1, 4))


@contextmanager
def _captured_output() -> Iterator[Callable[[], str]]:
    """Keep what C++ prints off the terminal, and give a function that finds Pythia's first error in it."""

    def first_error() -> str:
        log.seek(0)
        found = re.search(rb"PYTHIA (?:Error|Abort) (?:in|from) (.*)", log.read())
        return found[1].decode(errors="replace").strip() if found else "it gives no reason"

    with TemporaryFile() as log:
        terminal = os.dup(_STDOUT)
        os.dup2(log.fileno(), _STDOUT)
        try:
            yield first_error
        finally:
            os.dup2(terminal, _STDOUT)
            os.close(terminal)
