"""Measure tables and write each into its marked place in docs/results.md."""

import argparse
import importlib
import os
import re
from pathlib import Path

from benchmarks.common import TABLES, Bench, Rows
from vos.cli.launch import prepare_process
from vos.files import write_text

MODULES = ["accuracy", "finding", "calibration", "adapting", "speed", "crowds", "interfaces", "alpha"]
MODULES += ["sps", "training", "scaling", "gpu"]


def markdown(rows: Rows) -> str:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    cells = [
        [f"{cell:.1f}" if isinstance(cell := row.get(key, ""), float) else str(cell) for key in keys] for row in rows
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in [keys, ["---"] * len(keys), *cells])


def main() -> None:
    prepare_process()
    for module in MODULES:
        importlib.import_module(f"benchmarks.{module}")
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)} (default: all, in this order)")
    parser.add_argument("--data", type=Path, required=True, help="the folder with DAVIS/, VOCdevkit/ and the rest")
    parser.add_argument("--work", type=Path, default=Path("outputs/benchmarks"), help="for clips and checkpoints")
    parser.add_argument("--docs", type=Path, default=Path("docs/results.md"))
    arguments = parser.parse_args()
    bench = Bench(arguments.data.resolve(), arguments.work.resolve())
    os.environ["VOS_CACHE"] = str(bench.work / "cache")
    for name in arguments.tables or TABLES:
        if not (rows := TABLES[name](bench)):
            print(f"{name} cannot be measured on this machine, and stays as it is.")
            continue
        table = markdown(rows)
        print(f"{name}\n{table}", flush=True)
        text, block = arguments.docs.read_text(), f"<!-- {name} -->\n{table}\n<!-- end -->"
        place = re.search(rf"<!-- {name} -->.*?<!-- end -->", text, re.DOTALL)
        write_text(arguments.docs, text.replace(place[0], block) if place else f"{text}\n{block}\n")


if __name__ == "__main__":
    main()
