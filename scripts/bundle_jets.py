"""Make the bundled jets: the first rows of the full samples, value for value.

Usage: python scripts/bundle_jets.py FOLDER   (FOLDER holds qg/ and top/; see docs/bundled-jets.md)
"""

import sys
from pathlib import Path

import pyarrow.parquet as pq

BUNDLED = Path(__file__).parents[1] / "jettag" / "data" / "bundled"
JETS = {
    "qg/pythia": 24_000,
    "qg/herwig": 10_000,
    "qg/vincia": 4_000,
    "top/pythia": 7_000,
    "top/herwig": 3_000,
}

if __name__ == "__main__":
    for name, count in JETS.items():
        target = BUNDLED / f"{name}.parquet"
        target.parent.mkdir(exist_ok=True)
        pq.write_table(
            pq.read_table(Path(sys.argv[1]) / f"{name}.parquet").slice(0, count).replace_schema_metadata(),
            target,
            compression="zstd",
            compression_level=22,
            use_dictionary=["part_pid.list.element", "label"],
            use_byte_stream_split=[f"part_{column}.list.element" for column in ("pt", "y", "phi")],
        )
        print(name, f"{target.stat().st_size:,} bytes")
