"""Runs one of the package's modules in a process of its own."""

import os
import pickle
import subprocess
import sys
from pathlib import Path


def run_module(name: str, given: object, time_limit: float) -> subprocess.CompletedProcess[bytes]:
    """`given` arrives pickled on its standard input."""
    paths = [str(Path(__file__).resolve().parents[2]), os.environ.get("PYTHONPATH", "")]
    return subprocess.run(
        [sys.executable, "-m", name],
        input=pickle.dumps(given),
        capture_output=True,
        timeout=time_limit,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))},
    )
