"""Files that are no samples, whatever their names say."""

import csv
import gzip
import io
import lzma
import pickle
import struct
import zipfile

import numpy as np
import pytest
import scipy.io
from matplotlib.image import imsave

from gr_afterglow import AfterglowWarning, Analyzer, InputError, open_recording
from support import noise, packed, write_sigmf
from writers import DATA, PAIRS, VALUES, no_warning, read

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


def saved(write, *arguments, **keywords):
    write(file := io.BytesIO(), *arguments, **keywords)
    return file.getvalue()


FOREIGN = [
    *(
        ("an image", saved(imsave, PAIRS, format=kind))
        for kind in ("png", "jpg", "tiff", "bmp", "gif")
    ),
    ("MATLAB", saved(scipy.io.savemat, {"iq": VALUES})),
    ("MATLAB", saved(scipy.io.savemat, {"x": VALUES}, format="4")),
    *(("pickle", pickle.dumps(VALUES, protocol)) for protocol in range(5)),
    ("LZMA", lzma.compress(DATA, lzma.FORMAT_ALONE)),
    ("text", b"\x1b[32mFound 1 device(s):\x1b[0m\n  0:  Realtek, RTL2838UHIDIR\n" * 99),
    ("pcap", struct.pack("<IHH16x", 0xA1B2C3D4, 2, 4) + DATA),
    ("pcap", struct.pack("<3I", 0x0A0D0D0A, 28, 0x1A2B3C4D) + DATA),
    ("HDF5", b"\x89HDF\r\n\x1a\n" + DATA),
    ("ZIQ", b"ZIQ_\1\x10" + DATA),
    ("Zstandard", b"\x28\xb5\x2f\xfd" + DATA),
    ("Git LFS", LFS),
    ("text", saved(np.savetxt, PAIRS, "%d", ", ")),
    ("text", saved(np.savetxt, VALUES, newline=" ")),
    ("text", saved(np.savetxt, PAIRS, "%d", "\t").decode().encode("utf-16")),
    ("text", "Gem\u00e4\u00df der Messung: 3 \u00b5V\r\n".encode("cp1252") * 200),
    ("text", b"<!DOCTYPE html><html><head><title>Not found</title>" + b"<p>x</p>" * 999),
    ("text", gzip.compress(b"1, 2\n" * 9999)),
]


@pytest.mark.parametrize(("what", "raw"), FOREIGN, ids=[what for what, _ in FOREIGN])
@pytest.mark.parametrize("format", [None, "cu8"])
def test_it_is_refused_by_what_it_is(tmp_path, what, raw, format):
    (path := tmp_path / "g001_433.92M_250k.cu8").write_bytes(raw)
    with pytest.raises(InputError, match=what) as refusal:
        open_recording(path, format=format)
    assert "--format" not in str(refusal.value)


@pytest.mark.parametrize("part", ["meta", "data"])
def test_half_of_a_sigmf_pair_that_was_never_fetched(tmp_path, part):
    meta = write_sigmf(tmp_path / "r", DATA)
    meta.with_suffix(f".sigmf-{part}").write_bytes(LFS)
    with pytest.raises(InputError, match="git lfs pull"):
        open_recording(meta)


@pytest.mark.parametrize(
    ("suffix", "cause"), [("mat", "MATLAB"), ("gz", "no gzip header"), ("sdriq", "no sdriq header")]
)
def test_the_last_suffix_counts_where_the_content_says_nothing(tmp_path, suffix, cause):
    (path := tmp_path / f"r.cs16.{suffix}").write_bytes(DATA)
    with pytest.raises(InputError, match=cause):
        open_recording(path)
    with pytest.warns(AfterglowWarning, match="suffix"):
        assert np.array_equal(read(path, format="sc16"), VALUES)


@pytest.mark.parametrize("kind", ["sc8", "cu8", "sc16", "cf32"])
def test_samples_are_not_taken_for_text(tmp_path, kind):
    path = tmp_path / f"r.{kind}"
    for offset in np.arange(-100, 100, 2) / 128:
        for db in (-200, -80, -45, -25):
            packed(noise(300, db) + np.complex64(offset * (1 + 0.9j)), kind).tofile(path)
            with open_recording(path, format=kind) as recording:
                assert recording.samples == 300


def test_nor_are_symbols_with_no_noise(tmp_path):
    symbols = np.random.default_rng(0).choice([-1, 1], 600)
    for size in np.arange(1, 200) / 200:
        for values in (symbols * size, np.full(600, size)):
            values.astype("f4").tofile(tmp_path / "r.cf32")
            assert len(read(tmp_path / "r.cf32")) == 300
    # These pass the checksum of an sdriq header.
    np.array([-1, -1, *[0] * 12, -1, -1], "i2").tofile(tmp_path / "r.cs16")
    assert len(read(tmp_path / "r.cs16")) == 8


def test_a_survey_passes_over_them(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    stem = "in/r_100M_250k.cs16"
    for name, raw in {
        stem: DATA,
        f"{stem}.gz": gzip.compress(DATA),
        f"{stem}.png": FOREIGN[0][1],
        f"{stem}.gpg": DATA,
        "in/pointer_100M_250k.cs16": LFS,
        "in/notes.gz": gzip.compress(b"one\ntwo\n"),
    }.items():
        (tmp_path / name).write_bytes(raw)
    with zipfile.ZipFile("in/photos.zip", "w") as archive:
        archive.write(f"{stem}.png")
    Analyzer(1e6).snapshot().save("in/earlier_cf32.npz")
    for arguments in (["in"], ["in/*"], ["in", "--format", "sc16"]):
        with no_warning():
            assert cli("survey", *arguments, "--out", "out").status == 0
        with open("out/files.csv", newline="") as file:
            statuses = {row["file"]: row["status"] for row in csv.DictReader(file)}
        assert [name for name in statuses if statuses[name] != "passed over"] == [
            stem,
            f"{stem}.gz",
        ]
        assert len(statuses) == 8 and np.load("out/100000000Hz_250000sps.npz")["spectra"] == 8
