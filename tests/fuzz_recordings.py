"""A coverage-guided fuzzer for the headers that we parse ourselves. It needs `atheris`.

    python tests/fuzz_recordings.py KIND FOLDER -max_total_time=180 -timeout=10

It starts from `small_files` in writers.py, and keeps what it learns in FOLDER.
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["gr_afterglow"]):
    from gr_afterglow import AfterglowWarning

    # Imported here, so that all of the reader is instrumented.
    from gr_afterglow.sources.recordings import opening  # noqa: F401
    from gr_afterglow.sources.recordings.names import hints_in

import writers
from test_damage import read_or_refuse, read_or_refuse_on_a_pipe


def main(kind, corpus, *flags):
    warnings.simplefilter("ignore", AfterglowWarning)
    with tempfile.TemporaryDirectory() as scratch:
        files = writers.small_files(Path(scratch))
        files |= {"pipe": files["wav"], "name": {"": b"x-433_92MHz_bw_125k_fs2M_lte_20m.cu8"}}
        (damaged, whole), *beside = files[kind].items()
        Path(corpus).mkdir(parents=True, exist_ok=True)
        Path(corpus, "whole").write_bytes(whole)
        (folder := Path(scratch, kind + "s")).mkdir()
        for name, raw in beside:
            (folder / name).write_bytes(raw)

        def from_a_file(raw):
            (folder / damaged).write_bytes(raw)
            read_or_refuse(folder / writers.OPENED_INSTEAD.get(damaged, damaged))

        targets = {
            "pipe": read_or_refuse_on_a_pipe,
            "name": lambda raw: hints_in(os.fsdecode(raw[:255])),
        }
        atheris.Setup([sys.argv[0], corpus, *flags], targets.get(kind, from_a_file))
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
