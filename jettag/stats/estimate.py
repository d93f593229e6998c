from typing import NamedTuple


class Estimate(NamedTuple):
    """A value with its standard error."""

    value: float
    error: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {self.error:{spec}}"
