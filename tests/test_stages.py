"""Each stage on numpy arrays, against OpenCV, scipy and numpy."""

import importlib

import numpy as np
import pytest
import scipy.signal

from gr_afterglow import (
    Equalize,
    Histogram,
    InputError,
    MinMax,
    Pad,
    Peaks,
    PowerSpectrum,
    Quantize,
    SettingsError,
    Unpack,
)
from gr_afterglow.core.tapers import WINDOWS
from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.opencl.ops import equalize, minmax
from support import joined, noise, plain_spectra, tone

RANDOM = np.random.default_rng(0)


@pytest.fixture
def cv2():
    return importlib.import_module("cv2")


@pytest.fixture(params=["own", "gpu"])
def groups(request, monkeypatch):
    """A CPU device would otherwise never run the work-groups that a GPU gets."""
    if request.param == "gpu":
        monkeypatch.setattr(matching_devices()[0], "cpu_lanes", 1)
        for module in (minmax, equalize):
            monkeypatch.setattr(module, "group_size", lambda device, wanted: wanted)


def test_power_spectrum(shape):
    samples = noise(30000) + tone(30000, 0.2)
    samples[20000] = np.nan
    stage = PowerSpectrum(1e6, shape=shape, offset_db=2)
    found = np.concatenate([stage(samples[:700]), stage(samples[700:])])
    wanted = plain_spectra(samples) + 2
    assert np.array_equal(np.isnan(found), np.isnan(wanted)) and np.isnan(found).sum() == 2048
    assert abs(found - wanted)[wanted > -68].max() < 0.02


def test_power_spectrum_of_a_split_fft():
    samples = noise(40000)
    found = PowerSpectrum(1e6, shape="gpu", fft_size=16384)(samples)
    assert np.quantile(abs(found - plain_spectra(samples, 16384, 8192)), 0.999) < 0.02


@pytest.mark.parametrize(
    ("vlen", "qs", "frame"), [(1, 0, 5), (1001, 0, 37), (1001, 8, 37), (77, 16, 1)]
)
def test_histogram_counts_exactly(vlen, qs, frame):
    db = RANDOM.uniform(-110, 10, (120, vlen)).astype(np.float32)
    db[:101, 0] = np.float32(-5 - 93 + np.arange(101) * 93 / 101)  # On the edges of rows.
    db[7, vlen // 2], db[50, -1] = np.nan, np.inf
    stage = Histogram(
        vlen, frame, qs=qs, levels=101, ref_level=-5, range_db=93, outputs=("max", "density")
    )
    stage.feed(db[:13])
    stage.feed(db[13:])
    good = np.delete(db, [7, 50], axis=0).astype(np.float64)
    rows = np.clip(np.floor((good + 98) * 101 / 93), 0, 100).astype(int)
    totals = stage.snapshot()
    assert np.array_equal(totals.counts, np.apply_along_axis(np.bincount, 0, rows, minlength=101))
    assert (totals.spectra, totals.bad_spectra) == (118, 2)
    assert np.array_equal(totals.max_db, good.max(axis=0)) and np.array_equal(
        totals.min_db, good.min(axis=0)
    )
    np.testing.assert_allclose(
        totals.mean_db, 10 * np.log10(np.mean(10 ** (good / 10), axis=0)), atol=0.001
    )
    batches = stage.frames()
    assert joined(batches, "density").shape == (120 // frame, 101, vlen)
    last = db[: 120 // frame * frame][-frame:]
    assert np.array_equal(joined(batches, "max")[-1], last.max(axis=0))


@pytest.mark.debian_tools
@pytest.mark.parametrize("size", [(1, 1), (1, 7), (1, 511), (33, 31), (600, 701)])
def test_equalize_is_opencvs(cv2, groups, size):
    widths = RANDOM.integers(1, 200, 400 if size[0] < 100 else 3)
    images = np.array([RANDOM.integers(20, 20 + width, size, np.uint8) for width in [1, *widths]])
    found = Equalize(images[0].size)(images)
    assert np.array_equal(found.image, [cv2.equalizeHist(image) for image in images])
    counts = [np.bincount(image.ravel(), minlength=256) for image in images]
    assert np.array_equal(found.histogram.reshape(-1, 256), counts)


def test_equalize_applies_every_entry_of_its_table(groups):
    image = RANDOM.triangular(0, 60, 256, 100_003).astype(np.uint8)
    found = Equalize(image.size)(image)
    assert image.max() > 250 and np.array_equal(found.image, found.lut[image])


def test_equalize_rounds_ties_to_even_or_truncates(groups):
    image = np.repeat(np.uint8([3, 4, 5, 6, 9]), [7, 1, 2, 2, 505])  # The scale is exactly 0.5.
    assert Equalize(517)(image).lut[[3, 4, 5, 6, 9]].tolist() == [0, 0, 2, 2, 255]
    assert Equalize(517, "truncate")(image).lut[[3, 4, 5, 6, 9]].tolist() == [0, 0, 1, 2, 255]


@pytest.mark.debian_tools
@pytest.mark.parametrize("dtype", ["float32", "int32", "int16", "uint8"])
@pytest.mark.parametrize(
    ("size", "roi"),
    [((1, 3), None), ((301, 517), None), ((301, 517), (7, 3, 290, 501)), ((9, 9), (2, 8, 5, 1))],
)
def test_minmax_is_opencvs(cv2, groups, dtype, size, roi):
    low, high = (0, 256) if dtype == "uint8" else (-900, 900)  # Narrow, so that ties abound.
    images = RANDOM.integers(low, high, (5, *size)).astype(dtype)
    row, col, rows, cols = roi or (0, 0, *size)
    found = MinMax(images[0].size, dtype, size[1], roi)(images.reshape(5, -1))
    for i, image in enumerate(images):
        least, most, *places = cv2.minMaxLoc(image[row : row + rows, col : col + cols].copy())
        indices = [(row + y) * size[1] + col + x for x, y in places]
        assert [found.min[i], found.max[i], found.argmin[i], found.argmax[i]] == [
            least,
            most,
            *indices,
        ]


def test_minmax_ignores_nan(groups):
    vectors = np.full((4, 9), np.nan, np.float32)
    vectors[1, [5, 7]], vectors[2, 3:], vectors[3] = (2, -np.inf), np.inf, np.arange(9) * 1e-42
    found = MinMax(9)(vectors)
    assert found.argmin.tolist() == [-1, 7, 3, 0] and found.argmax.tolist() == [-1, 5, 3, 8]
    np.testing.assert_array_equal(found.max, np.float32([np.nan, 2, np.inf, vectors[3, 8]]))


@pytest.mark.parametrize("spacing", [1, 9])
def test_peaks_are_scipys_when_candidates_outnumber_the_limit(groups, spacing):
    db = RANDOM.normal(-50, 6, (20, 1000)).astype(np.float32)
    db[:, [0, -1]] = -200
    found = Peaks(1000, max_peaks=12, within_db=14, floor_db=-44, spacing=spacing)(db)
    for vector, peaks in zip(db, found, strict=True):
        at = scipy.signal.find_peaks(vector, max(vector.max() - 14, -44), distance=spacing)[0]
        wanted = np.sort(at[np.argsort(-vector[at])][:12])
        assert len(peaks) == len(wanted) and abs(np.sort(peaks.bin) + 500 - wanted).max() <= 0.5
        assert (np.diff(peaks.db) <= 0).all()


def test_equal_peaks_are_taken_from_the_left(groups):
    comb = np.tile(np.float32([-90, -10]), 500)
    stage = Peaks(1000, max_peaks=12)
    assert stage(comb)[0].bin.tolist() == list(range(-499, -475, 2))
    assert [len(peaks) for peaks in stage(np.float32([[np.nan] * 1000, [-3] * 1000]))] == [0, 0]


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("length", [1024, 300])
def test_a_tone_between_bins_is_placed(window, length):
    shared = {"window": window, "window_length": length}
    spectrum = PowerSpectrum(1024e3, overlap=0, **shared)
    bins = 100 + np.linspace(-0.5, 0.5, 21)
    db = np.concatenate([spectrum(tone(length, each / 1024, -12)) for each in bins])
    found = Peaks(1024, max_peaks=12, samp_rate=1024e3, center_freq=1e9, **shared)(db)
    # Zero-padded, a flat top spans several bins, and only its level can be read finely.
    hertz = 1500 if (window, length) == ("flat-top", 300) else 50
    assert abs([peaks.freq_hz[0] for peaks in found] - (1e9 + 1e3 * bins)).max() < hertz
    np.testing.assert_allclose([peaks.db[0] for peaks in found], -12, atol=0.1)


@pytest.mark.parametrize(
    ("name", "dtype", "zero", "scale"),
    [("sc16", "i2", 0, 32768), ("sc8", "i1", 0, 128), ("cu8", "u1", 127.5, 127.5)],
)
def test_unpack_every_value(groups, name, dtype, zero, scale):
    every = np.arange(65536, dtype=np.uint16)
    pairs = (
        (np.stack([every, every[::-1]], axis=1) if name == "sc16" else every)
        .view(dtype)
        .reshape(-1, 2)
    )
    pairs = np.concatenate([pairs, pairs[:6]])[1:]  # Neither aligned nor a round number.
    wanted = ((pairs.astype(np.float64) - zero) / scale).astype(np.float32)
    assert np.array_equal(Unpack(name)(pairs).view(np.float32).reshape(-1, 2), wanted)
    if name != "sc16":
        assert np.array_equal(Unpack(name, "sc16")(pairs), pairs.astype(np.int16) - round(zero))


@pytest.mark.parametrize("dtype", ["float32", "complex64", "float64", "complex128"])
@pytest.mark.parametrize(
    ("small", "large"), [((1, 1), (1, 1)), ((5, 300), (9, 1031)), ((70, 3), (70, 4))]
)
def test_pad_is_numpys(groups, dtype, small, large):
    matrices = (RANDOM.normal(size=(7, *small)) * (1 + 2j if "complex" in dtype else 1)).astype(
        dtype
    )
    wanted = np.pad(matrices, [(0, 0), *((0, b - a) for a, b in zip(small, large, strict=True))])
    assert np.array_equal(Pad(small, large, dtype)(matrices), wanted)


def test_quantize():
    assert Quantize(-100, 2)(np.float32([np.nan, -200, -99.5, -60, 9])).tolist() == [
        0,
        0,
        1,
        100,
        255,
    ]
    assert Quantize(1e-5, 1, "log")(np.float32([[0, 1e-4], [0.1, 1]])).tolist() == [
        [0, 51],
        [204, 255],
    ]


def odd_array(shape, dtype):
    """Aligned for one element and no more, between guards that must stay as they are."""
    room = np.full(np.prod(shape) + 34, 7, dtype)
    return room, room[17:-17].reshape(shape)


@pytest.mark.parametrize(
    ("make", "items"),
    [
        (lambda: Unpack("cu8"), RANDOM.integers(0, 256, (70_001, 2), np.uint8)),
        (lambda: Unpack("sc8", "sc16"), RANDOM.integers(-99, 99, (333, 2), np.int8)),
        (lambda: Pad((5, 33), (6, 77), "float32"), RANDOM.random((2, 3, 5, 33), np.float32)),
        (lambda: Quantize(0, 1), RANDOM.random((9, 111), np.float32)),
        (lambda: Equalize(1001 * 601), RANDOM.integers(9, 99, (3, 1001, 601), np.uint8)),
        (lambda: PowerSpectrum(1e6), noise(150_000)),
    ],
)
def test_out_is_filled_and_nothing_beside_it(groups, make, items):
    def image(result):
        return getattr(result, "image", result)

    wanted = image(make()(items))
    (room, out), given = (
        odd_array(wanted.shape, wanted.dtype),
        odd_array(items.shape, items.dtype)[1],
    )
    given[...] = items
    assert np.shares_memory(image(make()(given, out=out)), out) and np.array_equal(out, wanted)
    assert (room[:17] == 7).all() and (room[-17:] == 7).all()


def test_an_earlier_result_is_filled_again():
    first, second = RANDOM.integers(0, 99, (2, 4, 500), np.uint8)
    for stage in (Equalize(500), MinMax(500, "uint8")):
        kept, wanted = stage(first), stage(second)
        stage(second, out=kept)
        assert all(map(np.array_equal, vars(kept).values(), vars(wanted).values()))


def test_spectra_refuse_too_small_an_out_and_lose_nothing():
    samples, stage, out = noise(9000), PowerSpectrum(1e6), np.empty((20, 1024), np.float32)
    stage.feed(samples[:3000])
    with pytest.raises(InputError, match="15 rows, and these samples give 16"):
        stage(samples[3000:], out=out[:15])
    assert np.array_equal(stage(samples[3000:], out=out), PowerSpectrum(1e6)(samples))


def test_many_batches_keep_their_order(groups):
    packed = RANDOM.integers(-(2**15), 2**15, (9_000_001, 2), np.int16)
    assert np.array_equal(
        Unpack("sc16")(packed).view(np.float32), packed.ravel() / np.float32(2**15)
    )


def equalize_in_place():
    image = np.zeros(10, np.uint8)
    Equalize(10)(image, out=image)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: MinMax(100, cols=30), "whole number of rows"),
        (lambda: MinMax(100, cols=10, roi=(5, 5, 6, 1)), "outside"),
        (lambda: MinMax(100, "float64"), "dtype"),
        (lambda: Pad((4, 4), (3, 8)), "smaller"),
        (lambda: Pad((4, 4), (10**6, 10**6)), "rows x cols"),
        (lambda: Unpack("sc16", "sc16"), "output_type"),
        (lambda: Equalize(0), "vlen"),
        (lambda: Quantize(0, 1, "log"), "low"),
        (lambda: PowerSpectrum(1e6, levels=4), "display stage"),
        (lambda: Equalize(10)(np.zeros(10)), "uint8"),
        (lambda: MinMax(10)(np.zeros(11)), "shape"),
        (lambda: Quantize()(np.zeros(4), out=np.zeros(4)), "uint8 of shape"),
        (lambda: Quantize()(np.zeros(4), out=np.zeros(8, np.uint8)[::2]), "contiguous"),
        (lambda: Quantize()(np.zeros(4), out=[0] * 4), "numpy array"),
        (lambda: MinMax(4)(np.zeros(4), out=np.zeros(1)), "earlier result"),
        (equalize_in_place, "overlap"),
    ],
)
def test_refusals_name_their_cause(make, cause):
    with pytest.raises((SettingsError, InputError), match=cause):
        make()
