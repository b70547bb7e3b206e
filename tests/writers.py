"""One signal, written in every kind of recording: by the real writer, where one is installed."""

import gzip
import importlib
import io
import json
import struct
import tarfile
import warnings
import zlib
from contextlib import contextmanager

import numpy as np

from gr_afterglow import open_recording
from gr_afterglow.core.samples import SAMPLE_TYPES
from support import noise, packed, write_sigmf

PAIRS = packed(noise(3001, -12), "sc16")
VALUES = (PAIRS / 32768).view(complex)[:, 0]
DATA = PAIRS.tobytes()
TIME = 1_700_000_000.25


def samples_of(recording):
    kind = SAMPLE_TYPES[recording.input_type]
    return kind.to_complex(np.concatenate([kind.empty(0), *recording.blocks()]), complex)


def read(path, **keywords):
    with open_recording(path, **keywords) as recording:
        return samples_of(recording)


@contextmanager
def no_warning():
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        yield
    assert not [str(each.message) for each in said]


def chunk(name, body, size=None, pad=True):
    padding = b"\0" * (len(body) % 2 * pad)
    return name + struct.pack("<I", len(body) if size is None else size) + body + padding


FMT = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 48000, 192000, 4, 16))


def wav(*chunks, size=None):
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks), size)


def auxi(center):
    times = struct.pack("<8H", 2020, 1, 3, 1, 0, 0, 1, 500) * 2
    return chunk(b"auxi", times + struct.pack("<I", center % 2**32) + bytes(32))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def sound(kind, subtype="PCM_16", pairs=PAIRS):
    importlib.import_module("soundfile").write(
        file := io.BytesIO(), pairs, 48000, subtype, format=kind
    )
    return file.getvalue()


def sdriq(bits=16):
    header = struct.pack("<IQQII", 10**6, 5_760_000_000, int(TIME * 1000), bits, 0)
    samples = PAIRS if bits == 16 else PAIRS.astype("<i4") * 256
    return header + struct.pack("<I", zlib.crc32(header)) + samples.tobytes()


def blue(order="<", form=b"CI", samples=PAIRS, kind=1000, detached=False):
    def padded(raw, size):
        return raw + bytes(-len(raw) % size)

    data = samples.astype(samples.dtype.newbyteorder(order)).tobytes()
    body = b"" if detached else padded(data, 512)
    keywords = b""
    for name, letter, value in (
        (b"COMMENT", b"A", b"a test"),
        (b"RF_FREQ", b"D", struct.pack(order + "d", 1e8)),
    ):
        length = len(padded(bytes(8) + value + name, 8))
        lengths = struct.pack(order + "ihBc", length, length - len(value), len(name), letter)
        keywords += padded(lengths + value + name, 8)
    mark, start = b"EEEI" if order == "<" else b"IEEE", 0 if detached else 512
    places = 1 + len(body) // 512, len(keywords), start, len(data)
    fixed = struct.pack(order + "i8xiiddi2s2xd", detached, *places, kind, form, TIME + 631_152_000)
    main = struct.pack(order + "i", 19) + b"VER=1.1\0IO=X-Midas\0"
    header = padded(padded(b"BLUE" + mark * 2 + fixed, 160) + main, 256)
    return padded(header + struct.pack(order + "ddi", 0, 1 / 49e3, 1), 512) + body + keywords


def collection(path, *names):
    streams = [{"name": name, "hash": "0" * 128} for name in names]
    path.write_text(json.dumps({"collection": {"core:version": "1.2.0", "core:streams": streams}}))
    return path


def file_meta_sink(
    path, samples=VALUES, tags=(), detached=False, segment=1000, paired=True, relative_rate=1
):
    """`tags` are (offset, key, value). Integer `samples` are (n, 2)."""
    gr, blocks = (importlib.import_module(f"gnuradio.{name}") for name in ("gr", "blocks"))
    pmt = importlib.import_module("pmt")

    def tag(offset, key, value):
        if key == "rx_time":
            value = pmt.make_tuple(pmt.from_uint64(int(value)), pmt.from_double(value % 1))
        else:
            value = pmt.to_pmt(value)
        return gr.tag_utils.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F))

    is_complex, length = samples.dtype.kind == "c", 1 + (samples.ndim == 2 and paired)
    make, kind, size = (
        (blocks.vector_source_c, blocks.GR_FILE_FLOAT, 8)
        if is_complex
        else (blocks.vector_source_s, blocks.GR_FILE_SHORT, 2 * length)
    )
    source = make(samples.ravel().tolist(), False, length, [tag(*each) for each in tags])
    extras = pmt.dict_add(pmt.make_dict(), pmt.intern("rx_freq"), pmt.from_double(1e8))
    sink = blocks.file_meta_sink(
        size, str(path), 1e6, relative_rate, kind, is_complex, segment, extras, detached
    )
    graph = gr.top_block()
    graph.connect(source, sink)
    graph.run()
    sink.close()
    return path


OPENED_INSTEAD = {"r.TXT": "r.C8"}


def small_files(folder):
    """For each kind, the file to damage, and those that lie beside it."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        tar.add(write_sigmf(folder / "r", b""), "r.sigmf-meta")
    few, tags = VALUES[:12], [(0, "rx_time", TIME), (7, "rx_rate", 5e5)]
    file_meta_sink(folder / "inline", few, tags, segment=5)
    file_meta_sink(folder / "r", few, tags, detached=True, segment=5)
    described = FMT, auxi(1), chunk(b"rcvr", bytes(32))
    captures = [
        {
            "sample_start": 0,
            "frequency": 1e8,
            "datetime": "2020-01-01T00:00:00Z",
            "header_bytes": 8,
        },
        {"sample_start": 9, "global_index": 20, "sample_rate": 5e5},
    ]
    meta = write_sigmf(
        folder / "s", b"", captures=captures, num_channels=1, offset=0, trailing_bytes=0
    )
    return {
        "sigmf": {"r.sigmf-meta": meta.read_bytes(), "r.sigmf-data": DATA[:400]},
        "wav": {"r.wav": wav(*described, chunk(b"data", DATA[:200]))},
        "tar": {"r.sigmf": archive.getvalue()},
        "inline": {"r.cfile": (folder / "inline").read_bytes()},
        "detached": {"r.hdr": (folder / "r.hdr").read_bytes(), "r": few.astype("c8").tobytes()},
        "sdriq": {"r.sdriq": sdriq()[:200]},
        "blue": {"r.tmp": blue(samples=PAIRS[:0])},
        "gzip": {"r.cs16.gz": gzip.compress(DATA[:200], mtime=0) * 2},
        "ogg": {"r.ogg": sound("OGG", "VORBIS", PAIRS[:200])},
        "npy": {"r.npy": npy(few)},
        "portapack": {
            "r.TXT": b"sample_rate=500000\ncenter_frequency=433920000\n",
            "r.C8": DATA[:400],
        },
        "collection": {
            "r.sigmf-collection": collection(folder / "c", "r").read_bytes(),
            "r.sigmf-meta": (folder / "r.sigmf-meta").read_bytes(),
            "r.sigmf-data": DATA[:400],
        },
    }
