"""Standard input and named pipes."""

import gzip
import lzma
import os
import struct
import sys
import threading
import types
import zlib

import numpy as np
import pytest

import writers
from gr_afterglow import AfterglowWarning, InputError, open_recording
from support import run_python
from writers import DATA, FMT, VALUES, chunk, no_warning, samples_of, wav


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
    writer.write(bytes(range(250)) * 4)
    before = set(threading.enumerate())
    with open_recording("-", format="cu8") as recording:
        assert np.concatenate(list(recording.blocks(376, 378))).tolist() == [[2, 3], [4, 5]]
        (thread,) = set(threading.enumerate()) - before
    thread.join(30)
    assert not thread.is_alive() and reader.read(4) == bytes([6, 7, 8, 9])


def test_a_pipe_that_fails_is_no_clean_end(pipe, monkeypatch):
    monkeypatch.setattr(sys.stdin, "buffer", pipe[1])  # The end that cannot be read.
    with (
        pytest.raises(InputError, match="cannot read standard input"),
        open_recording("-", format="cu8") as recording,
    ):
        list(recording.blocks())


def test_a_silent_pipe_does_not_keep_the_process_alive(pipe):
    code = "import gr_afterglow as g; print(len(g.open_recording('-', format='cu8').read(0, 9)))"
    done = run_python("-c", code, stdin=pipe[0], timeout=60)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, "0", "")


WAV = wav(FMT, chunk(b"odd ", b"123"), chunk(b"data", DATA), chunk(b"LIST", b"INFOx"))
KIWI = (
    chunk(b"kiwi", bytes(10)) + chunk(b"data", DATA[i : i + 2048])
    for i in range(0, len(DATA), 2048)
)
RF64 = wav(
    chunk(b"ds64", struct.pack("<3QI", len(DATA) + 86, len(DATA), 3001, 0)),
    FMT,
    chunk(b"data", DATA, 0xFFFFFFFF),
    chunk(b"LIST", b"INFOx"),
    size=0xFFFFFFFF,
).replace(b"RIFF", b"RF64", 1)
STREAMS = {
    "wav": WAV,
    "sox's wav": wav(FMT, chunk(b"data", DATA, 0x7FFFF000), size=0x7FFFF024),
    "wav of no size": wav(FMT, chunk(b"data", DATA, 0), size=0),
    "kiwi": wav(FMT, *KIWI),
    "wav with long notes": wav(FMT, chunk(b"data", DATA), chunk(b"iXML", b"x" * 2**16)),
    "rf64": RF64,
    "wav.xz": lzma.compress(WAV),
    "npy.gz": gzip.compress(writers.npy(VALUES)),
    "sdriq": writers.sdriq(),
    "blue": writers.blue(),
}


def write_and_close(writer, raw):
    def write():
        with writer:
            writer.write(raw)

    threading.Thread(target=write).start()


@pytest.mark.parametrize(
    ("raw", "said", "samples"),
    [
        (WAV * 2, "another WAV", 3001),
        (wav(FMT, chunk(b"data", DATA), b"\1" * 500), "in no chunk", 3001),
        (wav(FMT, chunk(b"data", DATA), chunk(b"cue ", b""), writers.auxi(1)), "too late", 3001),
        (wav(FMT, chunk(b"data", DATA[:40] + b"xy"), chunk(b"data", DATA[40:])), "within", 3001),
        (RF64[:-414], "400 bytes", 2901),
        (wav(FMT, chunk(b"data", DATA, 400)), "stops short", 3001),
    ],
    ids=range(6),
)
def test_a_wav_on_a_pipe_whose_size_is_wrong(pipe, raw, said, samples):
    write_and_close(pipe[1], raw)
    with pytest.warns(AfterglowWarning, match=said):
        assert np.array_equal(writers.read("-"), VALUES[:samples])


@pytest.mark.parametrize("kind", STREAMS)
def test_a_header_on_a_pipe(pipe, kind):
    write_and_close(pipe[1], STREAMS[kind])
    with no_warning(), open_recording("-") as recording:
        assert np.array_equal(samples_of(recording), VALUES)
        assert recording.samp_rate == {"npy.gz": None, "sdriq": 1e6, "blue": 49e3}.get(kind, 48e3)


def test_compressed_wav_streams_before_its_pipe_ends(pipe):
    packer = zlib.compressobj(wbits=31)
    pipe[1].write(packer.compress(STREAMS["sox's wav"]) + packer.flush(zlib.Z_SYNC_FLUSH))
    with open_recording("-") as recording:
        assert np.array_equal(np.concatenate(list(recording.blocks(0, 3001))), writers.PAIRS)
        pipe[1].close()
        with pytest.raises(InputError, match="gzip data is damaged or cut short"):
            list(recording.blocks(3001))


@pytest.mark.parametrize(
    ("raw", "said"),
    [(DATA, None), (gzip.compress(DATA), None), (WAV, "came too late")],
    ids=range(3),
)
def test_a_pipe_that_starts_late(pipe, raw, said):
    with open_recording("-", format="sc16") as recording:
        with pipe[1] as writer:
            writer.write(raw)
        with pytest.warns(AfterglowWarning, match=said) if said else no_warning():
            assert np.array_equal(samples_of(recording), VALUES)


@pytest.mark.parametrize("is_late", [False, True])
def test_what_is_no_samples_is_refused_on_a_pipe_too(pipe, is_late):
    pipe[1].write(b"" if is_late else b"1, 2\n" * 2000)
    with pytest.raises(InputError, match="it is text"), open_recording("-", format="cu8") as opened:
        pipe[1].write(b"1, 2\n" * 2000)
        next(opened.blocks())


def test_a_duration_of_nothing(cli, pipe):
    pipe[1].write(DATA)
    done = cli("analyze", "-", "--format", "sc16", "--duration", 0)
    assert done.status == 2 and "0 samples are too few" in done.err
