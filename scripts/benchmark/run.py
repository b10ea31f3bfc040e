"""Measures rlexp, and writes the tables in docs/benchmarks.md.

    pip install ".[bench,onnx]"
    python scripts/benchmark/run.py [SECTION ...]

Leave the machine idle meanwhile.
"""

import argparse
import contextlib
import re
import tempfile
from pathlib import Path

import alone
import control
import devices
import networks
import onboard
import peers
import recording
import sweeps

PAGE = Path(__file__).resolve().parents[2] / "docs" / "benchmarks.md"
SECTIONS = {
    measure.__name__: measure
    for measure in (
        alone.headline, peers.scores, peers.rates, peers.sources, networks.layers,
        networks.arcade, networks.senses, alone.simulators, alone.commands, recording.recording,
        sweeps.sweeps, sweeps.kills, control.control, control.races, onboard.onboard,
        devices.devices,
    )
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)} (needs a GPU)")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for name in options.sections or [name for name in SECTIONS if name != "devices"]:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            header, *rows = SECTIONS[name](seeds)
        table = "".join(
            f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows]
        )
        print(table, flush=True)
        between_marks = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        PAGE.write_text(
            between_marks.sub(f"\n{table}\n", PAGE.read_text("utf-8"), count=1), "utf-8"
        )


if __name__ == "__main__":
    main()
