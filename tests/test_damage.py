"""Damaged files give a result or one line that names them: never a traceback, a crash or a hang."""

import contextlib
import os
import struct
import warnings
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import writers
from gr_afterglow import AfterglowWarning, Analyzer, InputError, Snapshot, open_recording
from gr_afterglow.core import native
from support import noise, packed, run_python, write_sigmf
from writers import DATA


def read_or_refuse(path):
    with warnings.catch_warnings(), contextlib.ExitStack() as stack:
        warnings.simplefilter("ignore", AfterglowWarning)
        try:
            recording = stack.enter_context(open_recording(path))
            stretches = recording.stretches()
            assert (
                sum(len(b) for c, end in stretches for b in recording.blocks(c.start, end))
                == recording.samples
            )
        except InputError as error:
            assert "\n" not in str(error) and path.name in str(error)


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    return writers.small_files(tmp_path_factory.mktemp("whole"))


EXTREMES = [struct.pack(order + "d", x) for order in "<>" for x in (np.nan, np.inf, -1, 1e-320)]
DAMAGE = given(
    st.lists(
        st.tuples(
            st.integers(0, 130) | st.integers(0, 600),
            st.binary(min_size=1, max_size=4) | st.sampled_from([*EXTREMES, b"\xff" * 8, bytes(8)]),
        ),
        max_size=4,
    ),
    st.just(0) | st.integers(0, 600),
)


def damaged(whole, damage, length):
    raw = bytearray(whole)
    for at, junk in damage:
        raw[at % len(whole) : at % len(whole) + len(junk)] = junk
    return raw[: length or None]


@pytest.mark.parametrize(
    "kind",
    [
        "wav",
        "sigmf",
        "tar",
        "inline",
        "detached",
        "sdriq",
        "blue",
        "npy",
        "gzip",
        "ogg",
        "portapack",
        "collection",
    ],
)
@settings(max_examples=600)
@DAMAGE
def test_damaged_headers(tmp_path, whole_files, kind, damage, length):
    (name, whole), *beside = whole_files[kind].items()
    for each, content in [(name, damaged(whole, damage, length)), *beside]:
        (tmp_path / each).write_bytes(content)
    read_or_refuse(tmp_path / writers.OPENED_INSTEAD.get(name, name))


def read_or_refuse_on_a_pipe(raw):
    source, sink = os.pipe()
    with open(source, "rb") as reader, warnings.catch_warnings():
        warnings.simplefilter("ignore", AfterglowWarning)
        with open(sink, "wb") as writer:
            writer.write(raw[:4096])  # Any pipe holds this much.
        try:
            with mock.patch("sys.stdin", buffer=reader), open_recording("-") as recording:
                assert sum(map(len, recording.blocks())) == recording.samples
        except InputError as error:
            assert "\n" not in str(error) and "standard input" in str(error)


@settings(max_examples=600)
@DAMAGE
def test_a_damaged_wav_on_a_pipe(whole_files, damage, length):
    read_or_refuse_on_a_pipe(damaged(whole_files["wav"]["r.wav"], damage, length))


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-5, 50)
    | st.integers()
    | st.floats()
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(max_examples=600)
@given(
    st.dictionaries(
        st.sampled_from(
            ["datatype", "sample_rate", "num_channels", "offset", "trailing_bytes", "dataset"]
        ),
        JUNK,
        max_size=2,
    ),
    st.lists(
        st.dictionaries(
            st.sampled_from(["sample_start", "header_bytes", "frequency", "datetime"]),
            JUNK,
            max_size=2,
        ),
        max_size=3,
    ),
)
def test_damaged_sigmf_metadata(tmp_path, fields, captures):
    read_or_refuse(write_sigmf(tmp_path / "r", DATA[:400], captures=captures, **fields))


@pytest.mark.parametrize(("kind", "subtype"), [("FLAC", "PCM_16"), ("OGG", "VORBIS")])
def test_damaged_sound_never_gives_other_samples(tmp_path, kind, subtype):
    good = writers.sound(kind, subtype, packed(noise(60_000, -12), "sc16"))
    (path := tmp_path / "r").write_bytes(good)
    random = np.random.default_rng(0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*lossy")
        for at in random.integers(200, len(good), 40):
            flipped = bytearray(good)
            flipped[at] ^= 1 << random.integers(8)
            for raw in (flipped, good[:at]):
                path.write_bytes(raw)
                with pytest.raises(InputError, match=r"damaged|cut short"):
                    writers.read(path)


def test_a_damaged_npz_gives_input_error_or_the_same_snapshot(tmp_path):
    analyzer = Analyzer(1e6, fft_size=64, levels=16)
    analyzer.feed(noise(4096))
    analyzer.skip(7)
    (wanted := analyzer.snapshot()).save(path := tmp_path / "s.npz")
    good, refused = path.read_bytes(), 0
    # Every byte of the list at its end, and some of the arrays.
    for at in [*range(0, len(good) - 1100, 13), *range(len(good) - 1100, len(good))]:
        path.write_bytes(good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1 :])
        try:
            found = Snapshot.load(path)
            assert all(
                np.array_equal(getattr(found, k), v)
                for k, v in vars(wanted).items()
                if k != "settings"
            )
        except InputError as error:
            refused += "\n" not in str(error)
    assert refused > 700


CUT_WHILE_READ = """
import os, sys
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.frontends.cli.commands import main

feed = AnalyzerEngine.feed

def cut_and_feed(self, samples):
    os.truncate("r.cu8", 0)
    feed(self, samples)

AnalyzerEngine.feed = cut_and_feed
sys.exit(main())
"""


@pytest.mark.parametrize("command", ["analyze", "survey --out out"])
def test_a_file_that_is_cut_while_the_device_reads_it(tmp_path, command):
    packed(noise(2**20), "cu8").tofile(tmp_path / "r.cu8")
    first, *flags = command.split()
    done = run_python("-c", CUT_WHILE_READ, first, "r.cu8", *flags, cwd=tmp_path)
    assert done.returncode == 2 and "r.cu8: it has become shorter" in done.stderr


@pytest.mark.skipif(not native.available(), reason="only the extension maps files")
def test_a_file_that_is_cut_and_grows_again_while_it_is_mapped(tmp_path):
    (path := tmp_path / "r.cs16").write_bytes(DATA * 100)
    with open_recording(path) as recording:
        samples = recording.lend(0, recording.samples)
        os.truncate(path, 0)
        assert not samples.any()
        path.write_bytes(DATA * 100)
        with pytest.raises(InputError, match="vanished while it was read"):
            recording.check_lent()


def test_samples_that_were_read_outlast_their_file(tmp_path):
    (path := tmp_path / "r.cs16").write_bytes(DATA * 100)
    with open_recording(path) as recording:
        samples = next(recording.blocks())
        os.truncate(path, len(DATA))
        assert samples.tobytes() == DATA * 100
        with pytest.raises(InputError, match="shorter"):
            recording.read(0, 10)
