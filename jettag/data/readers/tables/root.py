from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import uproot

from jettag.data.readers.tables import CHUNK_ROWS, Rows, Table, row_ranges
from jettag.errors import JettagError


@contextmanager
def open_table(path: Path, tree: str | None) -> Iterator[Table]:
    """A TTree or an RNTuple: the file's only one, or the one called `tree`."""
    with path.open("rb") as stream, uproot.open(stream, array_cache=None) as file:
        trees = file.keys(cycle=False, filter_classname=["TTree", "*RNTuple"])
        if (name := tree or (trees[0] if len(trees) == 1 else "tree")) not in trees:
            raise JettagError(f"choose a tree with read.tree; it has {', '.join(trees) or 'none'}")
        table = file[name]
        is_tree = isinstance(table, uproot.TTree)

        def chunks(names: Sequence[str]) -> Iterator[Rows]:
            if is_tree:
                edges = table.common_entry_offsets(filter_branch=lambda branch: branch.name in names)
            else:
                edges = [*(cluster.num_first_entry for cluster in table.cluster_summaries), table.num_entries]
            for start, stop in pairwise(_spaced(edges)):
                whole = {name: table[name].array(entry_start=start, entry_stop=stop) for name in names}
                for rows in row_ranges(stop - start):
                    yield {name: column[rows] for name, column in whole.items()}

        yield Table(table.keys(full_paths=not is_tree), chunks)


def _spaced(edges: Sequence[Any]) -> list[int]:
    """Read between the file's own boundaries, so that nothing is unpacked twice."""
    kept = [0]
    for edge in edges:
        if edge - kept[-1] >= CHUNK_ROWS or edge == edges[-1]:
            kept.append(int(edge))
    return kept
