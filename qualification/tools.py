"""Finds and runs the compilers that scripts/qualify fetches, and reads their output."""

import os
import re
import subprocess
from pathlib import Path

from .report import CompileError

_TIME_LIMIT = 600


def fetched(part: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "afterglow" / part
    if not (folder / "complete").exists():
        raise CompileError(f"{folder} is missing or incomplete: run scripts/qualify {part}")
    return folder


def run(command: list[str], folder: Path, **environment: str) -> None:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=_TIME_LIMIT,
        )
    except subprocess.TimeoutExpired as error:
        raise CompileError(f"{command[0]} took over {_TIME_LIMIT} s") from error
    if done.returncode:
        raise CompileError(f"{command[0]} ended with {done.returncode}:\n{done.stdout.strip()}")


def number_after(label: str, text: str, default: int | None = None) -> int:
    """The number that follows a label. Without a default, its absence is an error."""
    if found := re.search(rf"{re.escape(label)}[\s:=]+(\d+)", text):
        return int(found[1])
    if default is None:
        raise CompileError(f"the compiler's output has no {label!r}")
    return default
