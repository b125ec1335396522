"""The long run, in each mode."""

import argparse
import os
import sys

from lab import native, release, sandbox
from lab.cluster import Namespace
from tests.chaos import trial

parser = argparse.ArgumentParser(prog="python -m tests.chaos")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--faults", type=int, default=200, help="in each mode, at least 10")
parser.add_argument("--mode", choices=["jobs", "agent"])
options = parser.parse_args()
if not all(map(sandbox.running, native.NODES)):
    sys.exit("The faults need the lab's own nodes: use LAB=native.")

with release.restored():
    for mode in [options.mode] if options.mode else ["jobs", "agent"]:
        release.use_agent(mode == "agent")
        space = Namespace(f"chaos-{mode}-{os.getpid()}")
        space.create()
        # After a failure the namespace stays, to be looked at.
        figures = trial.run(space, seed=options.seed, count=max(10, options.faults))
        space.remove()
        print(f"With {mode}, seed {options.seed}, every check held:")
        print("\n".join(f"{value:6} {name}" for name, value in figures.items()))
