"""The error that users can mend themselves."""

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class JettagError(ValueError):
    """Bad input or settings. The message is one line that names the cause."""


@contextmanager
def blame(culprit: object, *causes: type[Exception]) -> Iterator[None]:
    """Put the culprit's name before any JettagError, and before the given errors of a library."""
    caught: tuple[type[Exception], ...] = (JettagError, *causes)
    try:
        yield
    except caught as error:
        raise JettagError(f"{culprit}: {error}") from error


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the import of an optional package."""
    try:
        yield
    except ImportError as error:
        command = f"pip install '.[{extra}]'"
        raise JettagError(f"{error}; in jettag's source folder, run {command}") from error


def unknown(kind: str, name: object, known: list[str]) -> JettagError:
    close = get_close_matches(str(name).lower(), known, n=1)
    hint = f"did you mean '{close[0]}'? Choices" if close else "choices"
    return JettagError(f"unknown {kind} '{name}'; {hint}: {', '.join(known)}")
