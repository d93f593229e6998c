"""The `jettag` command. It imports nothing heavy before it knows what to do."""

import sys
from pathlib import Path

from jettag.errors import JettagError, unknown

CONF = Path(__file__).parents[1] / "conf"
COMMANDS = {
    "benchmark": "train a scan, score every sample, and draw the frontier",
    "train": "train one tagger; -m sweeps over comma-separated values",
    "frontier": "write the tables, figure and report from the runs under out",
    "distill": "train students of a teacher, and judge them against their baselines",
    "difficulty": "split the frontier's gaps into difficulty and transfer loss",
    "kappa": "study the bias on a measured signal fraction, or measure one in a file",
    "score": "apply a trained tagger to a file",
    "export": "write a trained tagger as ONNX, with its preprocessing",
    "add": "put scores that were made elsewhere on the frontier",
    "inspect": "count, describe and draw the jets of a file",
    "convert": "write any readable jets in jettag's Parquet layout",
    "download": "fetch the paper's public sets",
    "generate": "simulate jets with Pythia",
}


def main(arguments: list[str] | None = None) -> None:
    try:
        _dispatch(sys.argv[1:] if arguments is None else arguments)
    except (JettagError, OSError) as error:
        sys.exit("jettag: " + " ".join(str(error).split()))
    except KeyboardInterrupt:
        print("jettag: interrupted; the same command goes on from here", file=sys.stderr)
        sys.exit(130)


def _dispatch(arguments: list[str]) -> None:
    command, *overrides = arguments or ["--help"]
    if command in ("--help", "-h"):
        listing = "\n".join(f"  {name:<10} {summary}" for name, summary in COMMANDS.items())
        print(
            f"usage: jettag COMMAND [KEY=VALUE ...]\n\n{listing}\n\n`jettag COMMAND --help` lists its keys."
        )
    elif command == "--version":
        from importlib.metadata import version

        print("jettag", version("jettag"))
    elif command not in COMMANDS:
        raise unknown("command", command, list(COMMANDS))
    elif "--help" in overrides or "-h" in overrides:
        print(f"jettag {command}: {COMMANDS[command]}\n")
        print((CONF / f"{command}.yaml").read_text(encoding="utf-8"))
    else:
        from jettag.cli.compose import run_command

        run_command(command, overrides)
