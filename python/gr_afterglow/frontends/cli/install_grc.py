"""afterglow install-grc"""

import argparse
import importlib
import os
import sys
from pathlib import Path

from gr_afterglow.core import native
from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import whole_file
from gr_afterglow.opencl.kernel_source import kernel_folder

from .commands import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dir", help="where to put the block files (default: GRC's user folder)")


def _user_folder() -> Path:
    """GRC is asked, since the folder differs from one version to the next."""
    try:
        config = importlib.import_module("gnuradio.grc.core.Config").Config
    except ImportError as error:
        raise InputError(
            f"this Python cannot load GNU Radio Companion ({error}); install it, or give --dir"
        ) from error
    folder = config.hier_block_lib_dir
    return Path(folder if isinstance(folder, str) else config("0.0.0").hier_block_lib_dir)


def run(options: argparse.Namespace) -> int:
    folder = Path(options.dir).expanduser() if options.dir else _user_folder()
    blocks = sorted(kernel_folder().with_name("grc").glob("*.yml"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for block in blocks:
            with whole_file(folder / block.name) as file:
                file.write(block.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    print(f"installed {len(blocks)} blocks in {folder}")
    if sys.prefix != sys.base_prefix:
        packages = Path(__file__).resolve().parents[3]
        say(
            "GRC runs flowgraphs with its own Python, which does not see this virtual environment; "
            f"start it as: PYTHONPATH={packages}{os.pathsep}$PYTHONPATH gnuradio-companion"
        )
    if not native.available():  # pip hides the build's own word of it, and this is the next step.
        say(native.ABSENT)
    return 0
