"""SigMF, WAV and raw files, clean and as recorders really write them."""

import contextlib
import importlib
import io
import os
import struct
import sys
import tarfile
import threading
import types
import warnings
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gr_afterglow import AfterglowWarning, InputError, open_recording
from gr_afterglow.core.samples import SAMPLE_TYPES
from gr_afterglow.sources.recordings.names import hints_in
from support import noise, packed, run_python, write_sigmf

PAIRS = packed(noise(3001, -12), "sc16")
VALUES = (PAIRS / 32768).view(complex)[:, 0]


def read(path, **keywords):
    with open_recording(path, **keywords) as recording:
        samples = recording.read(0, recording.samples)
        return SAMPLE_TYPES[recording.input_type].to_complex(samples, complex)


def chunk(name, body, size=None, pad=True):
    return (
        name
        + struct.pack("<I", len(body) if size is None else size)
        + body
        + b"\0" * (len(body) % 2 * pad)
    )


FMT = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 48000, 192000, 4, 16))
DATA = PAIRS.tobytes()


def wav(*chunks, size=None):
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks), size)


@pytest.mark.parametrize("domain", "cr")
@pytest.mark.parametrize(
    "kind",
    [
        "i8",
        "u8",
        *(f"{k}_{o}" for k in ("f32", "f64", "i16", "u16", "i32", "u32") for o in ("le", "be")),
    ],
)
def test_every_sigmf_datatype_and_a_chosen_channel(tmp_path, domain, kind):
    bits = int(kind[1:].partition("_")[0])
    parts = (
        np.stack([-VALUES, VALUES], axis=1).view(float)
        if domain == "c"
        else np.stack([-VALUES, VALUES], 1).real
    )
    half = 2.0 ** (bits - 1)
    stored = {"f": parts, "i": np.rint(parts * half), "u": np.rint((parts + 1) * (half - 0.5))}[
        kind[0]
    ]
    raw = stored.astype(f"{'>' if kind.endswith('be') else '<'}{kind[0]}{bits // 8}").tobytes()
    found = read(write_sigmf(tmp_path / "r", raw, domain + kind, num_channels=2), channel=1)
    np.testing.assert_allclose(
        found, VALUES if domain == "c" else VALUES.real, atol=max(0.72 / half, 1e-7)
    )


@pytest.mark.parametrize(
    "name", ["r.sigmf-meta", "r.sigmf-data", "r", "r.sigmf", "r.sigmf.gz", "r.sigmf.zip"]
)
def test_every_way_to_name_a_sigmf_recording(tmp_path, name):
    meta = write_sigmf(tmp_path / "r", DATA, "ci16_le")
    pair = [meta, meta.with_suffix(".sigmf-data")]
    if name.endswith("zip"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in pair:
                archive.write(path, f"r/{path.name}")
    elif name.endswith(("sigmf", "gz")):
        with tarfile.open(tmp_path / name, "w:gz" if name.endswith("gz") else "w") as archive:
            for path in pair:
                archive.add(path, f"../escaped/{path.name}")
    assert np.array_equal(read(tmp_path / name), VALUES)
    assert not (tmp_path.parent / "escaped").exists()


def test_sigmf_header_and_trailing_bytes(tmp_path):
    raw = b"HEAD!" + DATA[:4000] + b"abc" + DATA[4000:] + b"the end"
    captures = [
        {"sample_start": 1500, "header_bytes": 3, "frequency": 2},
        {"sample_start": 500, "header_bytes": 5},
    ]
    meta = write_sigmf(
        tmp_path / "r", raw, "ci16_le", captures, trailing_bytes=7, offset=500, dataset="../r.dat"
    )
    meta.with_suffix(".sigmf-data").rename(tmp_path / "r.dat")
    assert np.array_equal(read(meta), VALUES)
    with open_recording(meta) as recording:
        assert [(c.start, c.center_freq) for c in recording.captures] == [(0, None), (1000, 2)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_sigmf_with_small_faults(tmp_path, encoding):
    meta = write_sigmf(tmp_path / "r", DATA)
    meta.write_text(
        '{"global": {"core:datatype": "CI16_LE", "core:sample_rate": "2.4e6",'
        ' "x": "\u00b5,]",},\r\n'
        ' "captures": {"core:frequency": "868e6", "core:datetime": "last week"}} // done',
        encoding,
    )
    with open_recording(meta) as recording:
        assert (recording.samp_rate, recording.center_freq, recording.samples) == (
            2.4e6,
            868e6,
            3001,
        )


@pytest.mark.debian_tools
@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize("channels", [1, 2])
def test_wav_is_read_as_libsndfile_reads_it(tmp_path, container, subtype, channels):
    soundfile, path = importlib.import_module("soundfile"), tmp_path / "r.wav"
    soundfile.write(
        path, noise(1001).view("f4").reshape(-1, 2)[:, :channels], 44100, subtype, format=container
    )
    wanted = soundfile.read(path, always_2d=True)[0] @ np.array([1, 1j][:channels])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        np.testing.assert_allclose(read(path), wanted, atol=1e-7)


@pytest.mark.parametrize(
    ("raw", "warns"),
    [
        (wav(FMT, chunk(b"odd ", b"123"), chunk(b"data", DATA), chunk(b"LIST", b"INFOx")), False),
        (
            wav(
                chunk(b"odd ", b"123", pad=False),
                FMT,
                chunk(b"data", DATA),
                chunk(b"what", b"1234"),
            ),
            False,
        ),
        (
            wav(
                FMT,
                *(
                    chunk(b"kiwi", bytes(10)) + chunk(b"data", DATA[i : i + 2048])
                    for i in range(0, len(DATA), 2048)
                ),
            ),
            False,
        ),
        (wav(FMT, chunk(b"data", DATA)) + b"TAG" + bytes(125), False),
        (wav(FMT, chunk(b"data", DATA, 0), size=36), True),
        (wav(FMT, chunk(b"data", DATA, 0xFFFFFFFF), size=0xFFFFFFFF), True),
        (wav(FMT, chunk(b"data", DATA, 4000), size=4036), True),
        (wav(FMT, chunk(b"data", DATA + b"\1", 10**6, pad=False)), True),
    ],
    ids=range(8),
)
def test_wav_as_recorders_leave_it(tmp_path, raw, warns):
    (tmp_path / "r.wav").write_bytes(raw)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert np.array_equal(read(tmp_path / "r.wav"), VALUES)
    assert bool(said) == warns


def test_wav_wrapped_past_4_gib_with_a_centre(tmp_path):
    times = struct.pack("<8H", 2020, 1, 3, 1, 0, 0, 1, 500) * 2
    with open(tmp_path / "r_999Hz.wav", "wb") as file:
        file.write(
            wav(
                FMT,
                chunk(b"auxi", times + struct.pack("<I", 7_086_000) + bytes(32)),
                chunk(b"data", b"", len(DATA)),
            )
        )
        file.seek(2**32, 1)
        file.write(DATA + chunk(b"LIST", b"INFO"))
    with pytest.warns(AfterglowWarning, match="4 GiB"), open_recording(file.name) as recording:
        assert (recording.samples, recording.center_freq) == (2**30 + 3001, 7.086e6)
        assert recording.captures[0].time == 1577836801.5
        assert np.array_equal(recording.read(2**30, 9999), PAIRS)


@pytest.mark.parametrize(
    ("name", "datatype", "rate", "center", "doubt"),
    [
        ("g001_433.92M_250k.cu8", "cu8", 250e3, 433.92e6, False),
        ("G001_250K_433.92m.CU8", "cu8", 250e3, 433.92e6, False),
        ("x 868,3 MHz 2.4Msps.cs16", "ci16_le", 2.4e6, 868.3e6, False),
        ("gqrx_20240131_120000_144500000_1800000_fc.raw", "cf32_le", 1.8e6, 144.5e6, False),
        ("baseband_144500000Hz_12-00-00_31-01-2024.wav", None, None, 144.5e6, False),
        ("HDSDR_20170821_180000Z_7086kHz_RF.wav", None, None, 7.086e6, False),
        ("20171127T104156Z_77500_DF0KL_iq.wav", None, None, 77.5e3, False),
        ("HackRF-20200101_101010-433_92MHz-2MSps-2MHz.complex16s", "ci8", 2e6, 433.92e6, False),
        ("cap.sc8.1090M_10s_take2.bin", "ci8", None, 1090e6, False),
        ("rtl_868.625M_2M4.complex16u", "cu8", 2.4e6, 868.625e6, True),
        ("rtl_4MHz_915M.cfile", "cf32_le", 4e6, 915e6, True),
        ("only_2M4.cu8", "cu8", None, None, True),
        ("two_250k_1024k.fc32", "cf32_le", None, None, True),
        ("cu8_or_cs16.bin", None, None, None, False),
    ],
)
def test_names(name, datatype, rate, center, doubt):
    hints = hints_in(name)
    found = [hint and hint[0] for hint in (hints.datatype, hints.samp_rate, hints.center_freq)]
    assert (*found, bool(hints.doubts)) == (datatype, rate, center, doubt)


def test_raw_overrides_swap_and_a_cut_sample(tmp_path):
    path = tmp_path / "r_1M_250k.cu8"
    path.write_bytes(DATA + b"\1\2\3")
    with pytest.warns(AfterglowWarning, match="3 bytes"):
        assert np.array_equal(read(path, format="sc16", swap_iq=True), 1j * VALUES.conj())
        with open_recording(path, format="sc16", samp_rate=5, center_freq=0) as recording:
            assert (recording.samp_rate, recording.center_freq, recording.guesses) == (5, 0, [])


def test_huge_metadata_is_refused_unread(tmp_path):
    with open(tmp_path / "r.sigmf-meta", "wb") as file:
        file.truncate(2**36)
    with pytest.raises(InputError, match="over 64 MiB"):
        open_recording(file.name)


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


@settings(max_examples=600)
@given(
    st.lists(st.tuples(st.integers(0, 130), st.binary(min_size=1, max_size=4)), max_size=4),
    st.integers(0, 400),
)
def test_damaged_wav_and_tar_headers(tmp_path, damage, length):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        tar.add(write_sigmf(tmp_path / "r", b""), "r.sigmf-meta")
    for name, whole in (
        ("r.wav", wav(FMT, chunk(b"auxi", bytes(68)), chunk(b"data", DATA[:200]))),
        ("r.sigmf", archive.getvalue()),
    ):
        raw = bytearray(whole)
        for at, junk in damage:
            raw[at : at + len(junk)] = junk
        (tmp_path / name).write_bytes(raw[: length or None])
        read_or_refuse(tmp_path / name)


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


@pytest.fixture
def pipe(monkeypatch):
    """The two ends of standard input."""
    source, sink = os.pipe()
    with open(source, "rb") as reader, open(sink, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(buffer=reader))
        yield reader, writer


def next_block(recording, start):
    return next(recording.blocks(start)).tolist()


@pytest.mark.parametrize("blocking", [True, False])
def test_a_slow_pipe_gives_whole_samples_as_they_come(pipe, blocking):
    reader, writer = pipe
    os.set_blocking(reader.fileno(), blocking)
    with open_recording("-", format="cu8") as recording:
        assert len(recording.read(0, 1000)) == 0 and recording.samples is None
        writer.write(bytes([1, 2, 3]))
        assert next_block(recording, 0) == [[1, 2]]
        writer.write(bytes([4, 5]))
        assert next_block(recording, 1) == [[3, 4]]
        writer.close()
        with pytest.warns(AfterglowWarning, match="cut short"):
            assert not list(recording.blocks(2))
        assert recording.samples == 2


def test_a_pipe_keeps_what_was_not_asked_for_and_its_thread_ends(pipe):
    reader, writer = pipe
    writer.write(bytes(range(10)))
    before = set(threading.enumerate())
    with open_recording("-", format="cu8") as recording:
        assert np.concatenate(list(recording.blocks(1, 3))).tolist() == [[2, 3], [4, 5]]
        (thread,) = set(threading.enumerate()) - before
    thread.join(30)
    assert not thread.is_alive() and reader.read(4) == bytes([6, 7, 8, 9])


def test_a_pipe_that_fails_is_no_clean_end(pipe, monkeypatch):
    monkeypatch.setattr(sys.stdin, "buffer", pipe[1])  # The end that cannot be read.
    with (
        open_recording("-", format="cu8") as recording,
        pytest.raises(InputError, match="cannot read standard input"),
    ):
        list(recording.blocks())


def test_a_silent_pipe_does_not_keep_the_process_alive(pipe):
    code = "import gr_afterglow as g; print(len(g.open_recording('-', format='cu8').read(0, 9)))"
    done = run_python("-c", code, stdin=pipe[0], timeout=60)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, "0", "")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("2016-12-31T23:59:60Z", 1483228800),
        ("2017-01-01 02:00:00.25\t+02:", 1483228800.25),
        ("2016-12-31t22:30:00-0130z", 1483228800),
        ("2017-01-01T00:00:00", 1483228800),
        ("2017-13-01T00:00:00Z", None),
    ],
)
def test_times_as_recorders_write_them(tmp_path, text, seconds):
    meta = write_sigmf(tmp_path / "r", bytes(80), captures=[{"sample_start": 0, "datetime": text}])
    with open_recording(meta) as recording:
        assert recording.captures[0].time == seconds
