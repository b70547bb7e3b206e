"""SigMF, WAV and raw files, clean and as recorders really write them."""

import importlib
import struct
import tarfile
import warnings
import zipfile

import numpy as np
import pytest

from gr_afterglow import AfterglowWarning, InputError, open_recording
from support import noise, write_sigmf
from writers import DATA, FMT, PAIRS, VALUES, chunk, read, wav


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
