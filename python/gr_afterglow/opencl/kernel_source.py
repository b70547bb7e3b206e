"""Finds the .cl files and joins them into programs."""

import hashlib
import re
from functools import cache
from pathlib import Path

_INCLUDE = re.compile(r'#include "(\w+\.cl)"')


def kernel_folder() -> Path:
    package = Path(__file__).resolve().parents[1]
    installed = package / "kernels"
    return installed if installed.is_dir() else package.parents[1] / "kernels"


@cache
def program_source(path: Path) -> str:
    """A file's text with each include pasted in once.

    Drivers mishandle include paths with spaces, and cache on the main file's text alone.
    """
    seen: set[str] = set()

    def expand(file: Path) -> str:
        lines = [f'#line 1 "{file.name}"']
        for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
            include = _INCLUDE.match(line)
            if not include:
                lines.append(line)
                continue
            if include[1] not in seen:
                seen.add(include[1])
                lines.append(expand(kernel_folder() / include[1]))
            lines.append(f'#line {number + 1} "{file.name}"')
        return "\n".join(lines) + "\n"

    return expand(path)


@cache
def all_kernels_hash() -> str:
    files = sorted(kernel_folder().glob("*.cl"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def source_hash(*files: str) -> str:
    """Identifies the code of some programs. Comments and layout do not count."""
    text = "".join(program_source(kernel_folder() / name) for name in files)
    code = re.sub(r"//.*|#line.*|\s", "", text)
    return hashlib.sha256(code.encode()).hexdigest()[:16]
