"""Compressed files and archives: the same samples, and no more passes over them than are needed."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import tracemalloc
import types
import zipfile
from pathlib import Path

import numpy as np
import pytest

import writers
from gr_afterglow import AfterglowWarning, InputError, Snapshot, open_recording
from gr_afterglow.sources.recordings.storage import FileStorage
from support import noise, packed, write_sigmf
from writers import DATA, FMT, VALUES, chunk, no_warning, read, wav


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, raw in files.items():
            archive.writestr(name, raw)
    return file.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, raw in files.items():
            (info := tarfile.TarInfo(name)).size = len(raw)
            archive.addfile(info, io.BytesIO(raw))
    return file.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "xz": lzma.compress,
    "bz2": bz2.compress,
    "zip": lambda raw: zipped({"folder/r.cs16": raw, "README.txt": b"hello"}),
    "tar.gz": lambda raw: gzip.compress(tarred({"./r.cs16": raw, "._r.cs16": b"macOS"})),
}
INSIDE = {
    "raw": lambda: DATA,
    "wav": lambda: wav(FMT, chunk(b"data", DATA)),
    "flac": lambda: writers.sound("FLAC"),
    "npy": lambda: writers.npy(writers.PAIRS),
}


@pytest.mark.parametrize("inside", INSIDE)
@pytest.mark.parametrize("suffix", PACKERS)
def test_any_kind_under_any_packing(tmp_path, suffix, inside):
    for name in (f"r_100M_48k.cs16.{suffix}", "r_100M_48k.cs16"):
        (tmp_path / name).write_bytes(PACKERS[suffix](INSIDE[inside]()))
        with no_warning(), open_recording(tmp_path / name) as recording:
            assert (recording.samp_rate, recording.center_freq) == (48e3, 1e8)
            assert np.array_equal(writers.samples_of(recording), VALUES)


@pytest.mark.parametrize("suffix", PACKERS)
def test_no_flipped_bit_or_cut_gives_wrong_samples(tmp_path, suffix):
    good, random, refused = PACKERS[suffix](DATA), np.random.default_rng(0), 0
    for at in [*range(12), *random.integers(len(good), size=100)]:
        flipped = bytearray(good)
        flipped[at] ^= 1 << random.integers(8)
        for raw in (flipped, good[: at + 1]):
            (path := tmp_path / f"r.cs16.{suffix}").write_bytes(raw)
            try:
                with open_recording(path) as recording:  # Before any sample is used.
                    assert np.array_equal(writers.samples_of(recording), VALUES)
            except InputError:
                refused += 1
    assert refused > 200


@pytest.mark.parametrize("suffix", ["gz", "xz", "bz2"])
def test_joined_streams_and_a_damaged_second_one(tmp_path, suffix):
    one, path = PACKERS[suffix](DATA), tmp_path / f"r.cs16.{suffix}"
    path.write_bytes(one + bytes(4) + one * 2 + b"\n")
    assert np.array_equal(read(path), np.tile(VALUES, 3))
    path.write_bytes(one + b"x" + PACKERS[suffix](bytes(4000))[1:])
    with pytest.raises(InputError, match="damaged"):
        open_recording(path)


def test_files_beside_it_may_be_compressed_or_in_the_same_archive(tmp_path):
    meta = write_sigmf(tmp_path / "r", DATA, "ci16_le")
    meta.with_suffix(".sigmf-data").unlink()
    (data := tmp_path / "r.sigmf-data.xz").write_bytes(lzma.compress(DATA))
    assert np.array_equal(read(meta), VALUES) and np.array_equal(read(data), VALUES)
    notes = b"sample_rate=500000\ncenter_frequency=1000"
    (tmp_path / "a.zip").write_bytes(zipped({"x/a.C16": DATA, "x/a.TXT": notes}))
    with open_recording(tmp_path / "a.zip") as recording:
        assert recording.samp_rate == 5e5


def test_an_archive_of_several(cli, tmp_path):
    path = tmp_path / "all.zip"
    path.write_bytes(zipped({"a_100M_250k.cs16": DATA, "d/b_200M_250k.cs16": DATA[:8000]}))
    with pytest.warns(AfterglowWarning, match="2 recordings.*ARCHIVE/d/b_200M"):
        assert len(read(path)) == 3001
    assert np.array_equal(read(path / "d/b_200M_250k.cs16"), VALUES[:2000])
    with pytest.raises(InputError, match=r"holds no c\.cs16"):
        open_recording(path / "c.cs16")
    assert "2 recordings in 2 tunings" in cli("survey", tmp_path, "--out", tmp_path / "out").out


def test_a_survey_takes_an_archive_as_it_takes_a_folder(cli, tmp_path):
    meta = write_sigmf(tmp_path / "r", b"", "ci16_le", dataset="r_100M_1000k.cs16").read_bytes()
    files = {
        "r.sigmf-meta": meta,
        "r_100M_1000k.cs16": DATA,
        "b.sdr": writers.sdriq(),
        "c.bin": DATA,
    }
    (path := tmp_path / "all.zip").write_bytes(zipped(files))
    assert "2 recordings in 2" in cli("survey", path, path / "b.sdr", "--out", tmp_path / "o").out
    assert np.load(tmp_path / "o/100000000Hz_1000000sps.npz")["spectra"] == 4
    listed = (tmp_path / "o/files.csv").read_text()
    assert "c.bin,passed over" in listed and "cs16,passed over,it is read as a part of" in listed
    assert "3 recordings" in cli("survey", path, "--format", "sc16", "--out", tmp_path / "o").out


def test_a_damaged_header_in_the_middle_of_a_tar(tmp_path):
    raw = bytearray(tarred({"a.cs16": DATA, "b.cs16": DATA}))
    raw[raw.index(b"b.cs16")] ^= 1
    (tmp_path / "r.tar").write_bytes(raw)
    with pytest.raises(InputError, match="no header at byte 12800"):
        open_recording(tmp_path / "r.tar")


@pytest.fixture
def passes(monkeypatch):
    """How many times over a file has been read."""
    read_so_far, fill = {}, FileStorage.fill

    def counting(self, offset, target):
        read_so_far[self.file.name] = read_so_far.get(self.file.name, 0) + len(target)
        fill(self, offset, target)

    monkeypatch.setattr(FileStorage, "fill", counting)
    return lambda path: read_so_far[str(path)] / Path(path).stat().st_size


LONG = packed(noise(2**22, -20), "sc16")


@pytest.mark.parametrize("has_room", [True, False])
def test_seeking_about(tmp_path, passes, monkeypatch, has_room):
    (path := tmp_path / "r.cs16.gz").write_bytes(gzip.compress(LONG.tobytes(), 1))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=has_room << 40))
    said = "keeping 16 MiB unpacked" if has_room else "lacks room"
    with pytest.warns(AfterglowWarning, match=said), open_recording(path) as recording:
        for start in np.random.default_rng(0).integers(len(LONG), size=60 if has_room else 20):
            assert np.array_equal(recording.read(start, 70_000), LONG[start : start + 70_000])
    assert passes(path) < 6 or not has_room


def test_it_streams_in_little_memory(tmp_path):
    (path := tmp_path / "r.cs16.gz").write_bytes(gzip.compress(bytes(2**24), 1) * 16)
    tracemalloc.start()
    try:
        with open_recording(path) as recording:
            assert sum(len(recording.read(n << 18, 2**18)) for n in range(256)) == 2**26
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("members", [1, 16])
def test_a_survey_cuts_it_without_starting_again_for_each_piece(cli, tmp_path, passes, members):
    parts = np.split(LONG, members)
    files = {f"r{n:02}_100M_250k.cs16": part.tobytes() for n, part in enumerate(parts)}
    (path := tmp_path / "r.tar.gz").write_bytes(gzip.compress(tarred(files), 1))
    (tmp_path / "plain").mkdir()
    for name, raw in files.items():
        (tmp_path / "plain" / name).write_bytes(raw)
    results = []
    for source in (path, tmp_path / "plain"):
        assert cli("survey", source, "--out", tmp_path / "out", "--piece", "100k").status == 0
        results.append(Snapshot.load(tmp_path / "out/100000000Hz_250000sps.npz"))
    assert np.array_equal(results[0].counts, results[1].counts)
    assert passes(path) < 10  # There are over 40 pieces.


def test_nor_for_each_tuning(cli, tmp_path, passes):
    hops = [{"sample_start": n * 2**18, "frequency": 1e8 + n % 8 * 1e6} for n in range(16)]
    for stem in "ab":
        write_sigmf(tmp_path / stem, b"", "ci16_le", hops).with_suffix(".sigmf-data").unlink()
        (path := tmp_path / f"{stem}.sigmf-data.gz").write_bytes(gzip.compress(LONG.tobytes(), 1))
    command = "survey", tmp_path, "--out", tmp_path / "out"
    assert "2 recordings in 8 tunings, 0 unreadable; 0 of 32" in cli(*command).out
    assert passes(path) < 5
    assert "32 of 32" in cli(*command).out
