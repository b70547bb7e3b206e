"""Recordings with a header other than SigMF's or WAV's, and what is said when sources disagree."""

import gzip
import hashlib
import importlib
import json
import struct

import numpy as np
import pytest

import writers
from gr_afterglow import AfterglowWarning, InputError, open_recording
from support import noise, packed, tone, write_sigmf
from writers import DATA, FMT, PAIRS, TIME, VALUES, auxi, chunk, no_warning, read, samples_of, wav


@pytest.fixture
def written(tmp_path):
    def write(name, raw):
        (tmp_path / name).write_bytes(bytes(raw))
        return tmp_path / name

    return write


def described(path, **keywords):
    """Its rate, centre and time, once its samples are known to be right and nothing is said."""
    with no_warning(), open_recording(path, **keywords) as recording:
        assert np.array_equal(samples_of(recording), VALUES)
        return recording.samp_rate, recording.center_freq, recording.captures[0].time


@pytest.mark.parametrize("detached", [False, True])
@pytest.mark.parametrize("samples", [VALUES, PAIRS], ids=["cf32", "sc16"])
def test_file_meta_sink(tmp_path, detached, samples):
    # Another tag ends a segment without moving the sink's clock on. That is no gap.
    tags = [(0, "rx_time", TIME), (1234, "burst", {"rx": [1, "two", 3.0]})]
    path = writers.file_meta_sink(tmp_path / "r.dat", samples, tags, detached)
    for name in (path, f"{path}.hdr")[: 1 + detached]:
        assert described(name) == (1e6, 1e8, TIME)
    with open_recording(path) as recording:
        assert len(recording.captures) == 1


@pytest.mark.parametrize("began", [TIME, 12.5])
def test_file_meta_sink_retunes_loses_samples_and_changes_rate(tmp_path, began):
    tags = [(0, "rx_time", began), (700, "rx_freq", 2e8), (1500, "rx_time", began + 0.0515)]
    path = writers.file_meta_sink(tmp_path / "r", tags=[*tags, (2500, "rx_rate", 5e5)])
    with no_warning(), open_recording(path) as recording:
        found = [(c.start, c.center_freq, c.samp_rate, c.lost_before) for c in recording.captures]
        times = [capture.time for capture in recording.captures]
    assert found == [
        (0, 1e8, 1e6, None),
        (700, 2e8, 1e6, None),
        (1500, 2e8, 1e6, 50_000),
        (2500, 2e8, 5e5, None),
    ]
    wanted = [pytest.approx(TIME + late, abs=1e-6) for late in (0, 0.0007, 0.0515, 0.0525)]
    assert times == (wanted if began == TIME else [None] * 4)


@pytest.mark.parametrize("detached", [False, True])
def test_file_meta_sink_that_was_killed_or_cut(tmp_path, detached):
    path = writers.file_meta_sink(tmp_path / "r", detached=detached, segment=2000)
    headers = tmp_path / ("r.hdr" if detached else "r")
    whole, last_size = headers.read_bytes(), b"bytes\x0b" + struct.pack(">Q", 1001 * 8)
    headers.write_bytes(whole.replace(last_size, b"bytes\x0b" + bytes(8)))
    with pytest.warns(AfterglowWarning, match="never finalised"):
        assert np.array_equal(read(path), VALUES)
    headers.write_bytes(whole)
    path.write_bytes(path.read_bytes()[:-80])
    with pytest.warns(AfterglowWarning, match="80 bytes of its samples are missing"):
        assert np.array_equal(read(path), VALUES[:-10])


def test_file_meta_sink_whose_clock_runs_at_another_rate(tmp_path):
    path = writers.file_meta_sink(tmp_path / "r", segment=500, relative_rate=0.25)
    with pytest.warns(AfterglowWarning, match="times say 250000"), open_recording(path) as opened:
        assert len(opened.captures) == 1


def test_file_meta_sink_with_a_gap_after_a_change_of_rate(tmp_path):
    tags = [(0, "rx_time", TIME), (1000, "rx_rate", 5e5), (2000, "rx_time", TIME + 1.003)]
    with open_recording(writers.file_meta_sink(tmp_path / "r", tags=tags, segment=9999)) as opened:
        assert [capture.lost_before for capture in opened.captures] == [None, None, 500_000]


def test_a_plain_list_of_integers_is_paired_only_by_a_name_or_a_flag(tmp_path, written):
    for path in (
        # Its segments end between I and Q.
        writers.file_meta_sink(tmp_path / "meta.dat", PAIRS, segment=999, paired=False),
        written("array.npy", writers.npy(PAIRS.ravel())),
    ):
        with pytest.warns(AfterglowWarning, match="read as real.*--format sc16"):
            assert np.array_equal(read(path), PAIRS.ravel() / 32768)
        described(path, format="sc16")
        described(path.rename(path.with_stem("r_cs16")))


@pytest.mark.parametrize(
    "array",
    [
        VALUES,
        VALUES.astype(">c8")[None],
        PAIRS,
        (PAIRS / 32768).astype("f4"),
        PAIRS.T,
        np.ascontiguousarray(PAIRS.T),
        np.asfortranarray(PAIRS),
        PAIRS[:, ::-1].copy().view([("imag", "i2"), ("real", "i2")]),
        PAIRS.view([("i", "i2"), ("q", "i2")]),
    ],
    ids=range(9),
)
def test_npy(written, array):
    assert described(written("r_100M_250k.bin", writers.npy(array))) == (250e3, 1e8, None)


def test_npy_channels_and_an_npz_of_one(tmp_path, written):
    described(written("r.npy", writers.npy(np.stack([-VALUES, VALUES], 1))), channel=1)
    described(written("r.npy", writers.npy(np.stack([-VALUES, VALUES, -VALUES]).T)), channel=1)
    np.savez_compressed(tmp_path / "one.npz", iq=VALUES)
    described(tmp_path / "one.npz")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((3, 3001)), r"shape \(3, 3001\)"),
        (np.zeros((64, 1024), "c8"), "shape"),
        (np.arange(4096), "int64"),
        (np.array([{}], object), "object"),
    ],
)
def test_an_array_that_is_no_run_of_samples(written, array, cause):
    with pytest.raises(InputError, match=cause):
        open_recording(written("r_cf32.npy", writers.npy(array)))


@pytest.mark.parametrize(
    ("kind", "subtype"),
    [
        ("FLAC", "PCM_16"),
        ("FLAC", "PCM_24"),
        ("W64", "PCM_32"),
        ("AIFF", "PCM_16"),
        ("CAF", "PCM_16"),
        ("AU", "PCM_16"),
    ],
)
def test_lossless_sound(written, kind, subtype):
    path = written(
        "r_100MHz.cs16" if subtype == "PCM_16" else "r_100MHz", writers.sound(kind, subtype)
    )
    assert described(path) == (48000, 1e8, None)
    with open_recording(path) as recording:
        whole = recording.read(0, 3001)
        for start in (2000, 5, 2990):
            assert np.array_equal(recording.read(start, 100), whole[start : start + 100])


def test_flac_that_was_written_to_a_pipe_has_no_length(written):
    raw = bytearray(writers.sound("FLAC"))
    assert raw[22:26] == struct.pack(">I", 3001)
    raw[22:26] = bytes(4)
    described(written("r.flac", raw))


@pytest.mark.parametrize("kind", ["W64", "AIFF", "AU"])
def test_sound_that_is_cut_short(written, kind):
    with pytest.warns(AfterglowWarning, match="its header says"):
        assert np.array_equal(read(written("r", writers.sound(kind)[:-4000]))[:2000], VALUES[:2000])


def test_flac_behind_a_tag(written):
    described(written("r.flac", b"ID3\3\0\0\0\0\0\x20" + bytes(32) + writers.sound("FLAC")))


def test_ogg_is_read_with_a_warning(cli, written):
    pairs = packed(tone(2**15, 0.125, -6.02), "sc16")
    done = cli("analyze", written("r.ogg", writers.sound("OGG", "VORBIS", pairs)), "--json")
    assert "lossy" in done.err and done.json["samples"] == 2**15
    assert done.json["peak"] == {"bin": 128, "freq_hz": 6000, "db": pytest.approx(-6.02, abs=0.5)}


@pytest.mark.parametrize("bits", [16, 24])
def test_sdriq(written, bits):
    assert described(written("r.sdriq", writers.sdriq(bits))) == (1e6, 5.76e9, TIME)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("form", "samples"), [(b"CI", PAIRS), (b"CF", VALUES.astype("c8"))])
def test_midas_blue(written, order, form, samples):
    assert described(written("r.tmp", writers.blue(order, form, samples))) == (49e3, 1e8, TIME)


def test_midas_blue_detached_or_of_spectra(written):
    written("r.det.gz", gzip.compress(DATA))
    described(written("r.prm", writers.blue(detached=True)))
    with pytest.raises(InputError, match="type 2000"):
        open_recording(written("r.cs16", writers.blue(kind=2000)))


@pytest.mark.debian_tools
def test_the_sigmf_package_reads_our_blue_file_alike(written):
    path = written("r.tmp", writers.blue())
    theirs = importlib.import_module("sigmf").fromfile(path)
    assert np.array_equal(theirs.read_samples(), VALUES)
    assert theirs.get_captures()[0]["core:frequency"] == 1e8
    assert theirs.get_captures()[0]["core:datetime"].startswith("2023-11-14T22:13:20.25")
    assert theirs.get_global_field("core:sample_rate") == pytest.approx(49e3)


@pytest.mark.debian_tools
def test_a_collection_by_the_sigmf_package(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, center, data in (("a", 1e8, bytes(12004)), ("b", 2e8, DATA)):
        write_sigmf(name, data, "ci16_le", [{"sample_start": 0, "frequency": center}])
    sigmf = importlib.import_module("sigmf")
    sigmf.SigMFCollection(["a.sigmf-meta", "b.sigmf-meta"]).tofile("both")
    assert described("both.sigmf-collection", channel=1) == (1e6, 2e8, None)
    with pytest.raises(InputError, match="no channel 2"):
        open_recording("both.sigmf-collection", channel=2)
    assert "2 recordings in 2 tunings" in cli("survey", "both.sigmf-collection", "--out", "o").out


@pytest.mark.parametrize("encoding", ["ascii", "utf-16"])
def test_portapack(written, encoding):
    written("BBD_1.TXT", "sample_rate=500000\r\ncenter_frequency=433920000\r\n".encode(encoding))
    assert described(written("BBD_1.C16", DATA)) == (5e5, 433.92e6, None)
    with open_recording(written("BBD_2.C8", DATA[1::2])) as recording:
        assert (recording.input_type, recording.samp_rate) == ("sc8", None)


def test_perseus(written):
    rcvr = chunk(b"rcvr", struct.pack("<3I20x", 7_100_000, 0, 1_700_000_000))
    assert described(written("r.wav", wav(FMT, rcvr, chunk(b"data", DATA)))) == (48e3, 7.1e6, 1.7e9)


def sdrangel_sigmf(stem, samples, datatype, bits, rates):
    meta = write_sigmf(stem, samples, datatype)
    metadata = json.loads(meta.read_text())
    metadata["global"]["sdrangel:rx_bits"] = bits
    metadata["captures"] = [
        {"core:sample_start": start, "core:frequency": 1e8, "sdrangel:sample_rate": rate}
        for start, rate in rates.items()
    ]
    meta.write_text(json.dumps(metadata))
    return meta


def test_sdrangels_24_bits(tmp_path):
    described(sdrangel_sigmf(tmp_path / "r", PAIRS.astype("i4") * 256, "ci32_le", 24, {0: 1e6}))


def test_a_rate_that_changes(cli, tmp_path):
    samples = tone(30_000, 0.125, -40)
    samples[22_500:] *= 10  # 10 ms at the first rate, and then 50 ms at the second.
    meta = sdrangel_sigmf(tmp_path / "r", samples, "cf32_le", 16, {0: 1e6, 10_000: 250e3})
    found = cli(
        "analyze",
        meta,
        "--json",
        "--mask",
        -30,
        "--events",
        tmp_path / "e",
        "--npz",
        tmp_path / "o.npz",
    ).json
    assert [(t["samp_rate"], t["peak"]["freq_hz"]) for t in found["tunings"]] == [
        (1e6, 100.125e6),
        (250e3, 100.03125e6),
    ]
    assert (found["samp_rate"], found["rbw_hz"]) == (250e3, pytest.approx(489.3, abs=0.1))
    event = np.genfromtxt(tmp_path / "e", delimiter=",", names=True)
    assert event["time"] == pytest.approx(0.060, abs=1024 / 250e3)
    assert np.load(tmp_path / "o-2.npz")["waterfall_s"][0] == pytest.approx(0.010)
    assert (
        cli("analyze", meta, "--json", "--start", "5ms", "--duration", "45ms").json["samples"]
        == 15_000
    )
    doubled = cli("analyze", meta, "--json", "--rate", "2M")
    assert [t["samp_rate"] for t in doubled.json["tunings"]] == [2e6, 500e3]
    assert "override the header, which gives the rate 1 MS/s" in doubled.err
    assert cli("survey", meta, "--out", tmp_path / "out").status == 0
    assert (tmp_path / "out/100000000Hz_250000sps.npz").exists()


@pytest.mark.parametrize(
    ("name", "header", "center", "said"),
    [
        ("r_5760000000Hz.wav", 5_760_000_000, 5.76e9, "only 32 bits"),
        ("r_10489.5MHz.wav", 10_489_512_345, 10_489_512_345, "only 32 bits"),
        ("r_144MHz.wav", 7_086_000, 7.086e6, "header says 7.086 MHz, and its name 144MHz"),
        ("r_96ksps.wav", 7_086_000, 7.086e6, "header says 48 kS/s, and its name 96ksps"),
        ("r_cu8.wav", 7_086_000, 7.086e6, "header says sc16, and its name cu8"),
    ],
)
def test_a_header_against_the_name(written, name, header, center, said):
    path = written(name, wav(FMT, auxi(header), chunk(b"data", DATA)))
    with pytest.warns(AfterglowWarning, match=said), open_recording(path) as recording:
        assert (recording.center_freq, recording.samp_rate) == (center, 48e3)


def test_a_rounded_name_agrees_and_a_receivers_sound_is_no_iq(written):
    raw = wav(FMT, auxi(7_086_400), chunk(b"data", DATA))
    assert described(written("r_7086kHz_48k.wav", raw))[1] == 7_086_400
    path = written("audio_145800000Hz_12-00-00_01-01-2024.wav", raw)
    with no_warning(), open_recording(path, channel=1) as recording:
        assert recording.center_freq is None
        assert np.array_equal(samples_of(recording), VALUES.imag)


@pytest.mark.parametrize(
    ("raw", "said"),
    [
        (wav(FMT, chunk(b"data", DATA, 4000)), "stops short"),
        (wav(FMT, chunk(b"data", DATA, 0), chunk(b"LIST", b"INFOabc")), "stops short"),
        (wav(FMT, chunk(b"data", DATA), b"\1" * 100), "last 100 bytes"),
        (wav(FMT, chunk(b"data", DATA)) * 2, "another WAV"),
        (wav(FMT, chunk(b"data", DATA[:4000] + b"xy"), chunk(b"data", DATA[4000:])), "within a"),
        (writers.npy(VALUES) + bytes(64), "64 bytes after"),
    ],
    ids=range(6),
)
def test_data_that_is_left_over(written, raw, said):
    with pytest.warns(AfterglowWarning, match=said):
        assert np.array_equal(read(written("r", raw)), VALUES)


def test_sigmfs_hash(tmp_path):
    digest = hashlib.sha512(DATA).hexdigest()
    described(write_sigmf(tmp_path / "r", DATA, "ci16_le", sha512=digest))
    with pytest.warns(AfterglowWarning, match="sha512"):
        read(write_sigmf(tmp_path / "r", DATA[:-1] + b"x", "ci16_le", sha512=digest))


def test_sigmf_whose_dataset_has_a_header_of_its_own(tmp_path, written):
    written("r.flac", writers.sound("FLAC"))
    meta = write_sigmf(tmp_path / "r", b"", "ci16_le", dataset="r.flac", sample_rate=48e3)
    assert described(meta) == (48e3, 1e8, None)


@pytest.mark.parametrize("db", [-45, -30, -12])
@pytest.mark.parametrize(("true", "named"), [("sc8", "cu8"), ("cu8", "sc8")])
def test_the_wrong_sign_is_said_and_clipping_is_not_blamed(cli, written, true, named, db):
    done = cli("analyze", written(f"r.{named}", packed(noise(8192, db), true)))
    assert f"try --format {true}" in done.err and "clip" not in done.err


@pytest.mark.parametrize(
    "samples",
    [noise(8192, db) for db in (-50, 0, 10, 30)]
    + [tone(8192, f, -0.1) for f in (0.125, 0.25, 0.013)],
    ids=range(7),
)
def test_loud_samples_do_not_look_like_the_other_sign(written, samples):
    stored = np.clip(np.rint(samples.view("f4") * 127.5 + 127.5), 0, 255).astype("u1")
    with no_warning():
        read(written("r.cu8", stored))


def test_a_survey_counts_a_recording_of_two_files_once(cli, tmp_path, written):
    meta = write_sigmf(tmp_path / "a", b"", "ci16_le", dataset="a.wav")
    meta.with_suffix(".sigmf-data").unlink()
    written("a.wav", wav(FMT, chunk(b"data", DATA)))
    written("b_cs16.blue", writers.blue(detached=True))
    written("b_cs16.det", DATA)
    samples = writers.file_meta_sink(tmp_path / "c.cf32", detached=True)
    written("c.cf32.gz", gzip.compress(samples.read_bytes()))
    samples.unlink()
    assert "3 recordings in 2 tunings" in cli("survey", tmp_path, "--out", tmp_path / "out").out
    assert np.load(tmp_path / "out/100000000Hz_1000000sps.npz")["spectra"] == 8


def test_the_same_sound_in_both_channels(written):
    with pytest.warns(AfterglowWarning, match="I and Q are equal"):
        read(written("r.wav", wav(FMT, chunk(b"data", PAIRS[:, [0, 0]].tobytes()))))


def test_no_good_spectrum_is_an_error(cli, tmp_path, written):
    bad = written("bad_100M_250k.cf32", np.full(8192, np.nan, "c8"))
    done = cli("analyze", bad, "--npz", tmp_path / "o.npz")
    assert (done.status, done.out) == (2, "") and "every spectrum is bad" in done.err
    assert not (tmp_path / "o.npz").exists()
    done = cli("survey", bad, written("good_200M_250k.cs16", DATA), "--out", tmp_path / "out")
    assert done.status == 2 and "1 unreadable" in done.out and "every spectrum is bad" in done.err
    assert [path.name for path in tmp_path.glob("out/*.npz")] == ["200000000Hz_250000sps.npz"]


def test_a_tuning_with_no_good_spectrum_is_left_out_and_still_counted(cli, tmp_path):
    samples = np.concatenate([tone(2048, 0.125), np.full(3072, np.nan, "c8")])
    hops = [{"sample_start": 0, "frequency": 1e8}, {"sample_start": 2048, "frequency": 2e8}]
    done = cli("analyze", write_sigmf(tmp_path / "r", samples, captures=hops), "--json")
    assert "no good spectrum" in done.err and len(done.json["tunings"]) == 1
    assert [done.json[key] for key in ("samples", "spectra", "bad_spectra")] == [5120, 3, 5]
