"""The stage blocks and the trigger, from vector sources."""

import tempfile

import numpy as np
from gnuradio import afterglow, blocks, gr_unittest

from flowgraph import Run, main, source_of, tag
from support import noise, plain_spectra, tone

RANDOM = np.random.default_rng(0)


class qa_stages(gr_unittest.TestCase):
    def test_power_spectrum(self):
        samples = noise(100_000)
        tags = [tag(offset, "mark", offset) for offset in (0, 511, 512, 70_000)]
        run = Run(source_of(samples, tags), afterglow.power_spectrum(1e6))
        self.assertLess(
            np.quantile(abs(run.port(width=1024) - plain_spectra(samples)), 0.9999), 0.02
        )
        self.assertEqual([each[0] for each in run.tags()], [0, 0, 1, 136])

    def test_histogram_after_a_stock_block(self):
        power = RANDOM.uniform(1e-9, 1, (100, 77)).astype(np.float32) ** 2
        db = Run(source_of(power), blocks.nlog10_ff(10, 77)).port(width=77).astype(np.float64)
        rows = np.clip(np.floor((db[:99] + 120) * 128 / 120), 0, 127).reshape(3, 33, 1, 77)
        wanted = (rows == np.arange(128)[:, None]).sum(axis=1)
        for qs in (0, 8):
            source = source_of(power, [tag(32, "mark", 1), tag(33, "mark", 2)])
            run = Run(source, blocks.nlog10_ff(10, 77), afterglow.histogram(77, 33, qs=qs))
            np.testing.assert_array_equal(np.rint(run.port() * 33), wanted.ravel())
            self.assertEqual(run.tags(), [(0, "mark", 1), (1, "mark", 2)])

    def test_quantize_then_equalize(self):
        db = RANDOM.integers(-100, -60, (50, 1001)).astype(np.float32)
        equalize = afterglow.equalize(1001, outputs=("histogram", "image", "lut"))
        run = Run(source_of(db, [tag(41, "mark", 1)]), afterglow.quantize(1001, -255, 0), equalize)
        shades = (db + 255).astype(int)
        counts = np.array([np.bincount(row, minlength=256) for row in shades])
        sums = np.maximum(counts.cumsum(axis=1) - counts[:, 155:156], 0).astype(np.float32)
        luts = np.rint(sums * (np.float32(255) / sums[:, -1:]))
        np.testing.assert_array_equal(run.port(0, np.int32, 256), counts)
        np.testing.assert_array_equal(run.port(2, np.uint8, 256), luts)
        np.testing.assert_array_equal(
            run.port(1, np.uint8, 1001), np.take_along_axis(luts, shades, 1)
        )
        self.assertEqual(run.tags(2), [(41, "mark", 1)])

    def test_minmax(self):
        for dtype in ("float32", "int32", "int16", "uint8"):
            images = RANDOM.integers(0, 200, (300, 7, 9)).astype(dtype)
            block = afterglow.minmax(63, dtype, 9, (1, 2, 5, 4), ("argmax", "min"))
            run, inside = Run(source_of(images), block), images[:, 1:6, 2:6].reshape(300, -1)
            at = inside.argmax(axis=1)
            np.testing.assert_array_equal(run.port(0, np.int32), (1 + at // 4) * 9 + 2 + at % 4)
            np.testing.assert_array_equal(run.port(1, dtype), inside.min(axis=1))

    def test_vectors_of_one(self):
        values = RANDOM.normal(size=50).astype(np.float32)
        np.testing.assert_array_equal(Run(source_of(values), afterglow.minmax(1)).port(1), values)

    def test_peaks(self):
        samples = tone(8192, 100.3 / 1024, -10) + tone(8192, -0.25, -30)
        source = source_of(samples, [tag(4096, "rx_freq", 1e9)])
        peaks = afterglow.peaks(1024, samp_rate=1024e3, within_db=40)
        found = Run(
            source, afterglow.power_spectrum(1024e3, overlap=0), peaks, messages="peaks"
        ).messages
        self.assertEqual([message["item"] for message in found], list(range(8)))
        np.testing.assert_allclose(found[3]["freq_hz"], [100.3e3, -256e3], atol=50)
        np.testing.assert_allclose(found[4]["freq_hz"] - 1e9, [100.3e3, -256e3], atol=50)
        np.testing.assert_allclose(found[4]["db"], [-10, -30], atol=0.1)

    def test_unpack(self):
        pairs = np.arange(65536, dtype=np.uint16).view(np.uint8).reshape(-1, 2)
        run = Run(source_of(pairs, [tag(65535, "mark", 1)]), afterglow.unpack("cu8"))
        np.testing.assert_array_equal(
            run.port(width=2), ((pairs - 127.5) / 127.5).astype(np.float32)
        )
        self.assertEqual(run.tags(), [(65535, "mark", 1)])
        widened = Run(source_of(pairs), afterglow.unpack("sc8", "sc16")).port(0, np.int16, 2)
        np.testing.assert_array_equal(widened, pairs.view(np.int8))

    def test_pad(self):
        for dtype in ("complex64", "float64"):
            matrices = RANDOM.normal(size=(40, 3, 5)).astype(dtype)
            found = Run(source_of(matrices), afterglow.pad((3, 5), (4, 9), dtype)).port(0, dtype)
            np.testing.assert_array_equal(found, np.pad(matrices, ((0, 0), (0, 1), (0, 4))).ravel())

    def test_trigger_up_to_both_ends_of_the_stream(self):
        samples = noise(102400, -60)
        for start in (0, 51200, 101376):
            samples[start : start + 1024] += tone(1024, 0.125, -20)
        with tempfile.TemporaryDirectory() as folder:
            block = afterglow.trigger(
                1e6, overlap=0, mask_db=-30, pre=0.002, post=0.002, capture_dir=folder
            )
            events = Run(
                source_of(samples, [tag(0, "rx_time", 1.7e9)]), block, messages="event"
            ).messages
            saved = [meta.with_suffix(".sigmf-data").read_bytes() for meta in block.captures]
        self.assertEqual(
            [(e["offset"], e["ongoing"]) for e in events],
            [(0, False), (51200, False), (101376, True)],
        )
        self.assertAlmostEqual(events[1]["time"], 1.7e9 + 0.0512, delta=1e-6)
        self.assertAlmostEqual(events[1]["peak_db"], -20, delta=0.02)
        self.assertEqual(
            saved, [samples[a:b].tobytes() for a, b in ((0, 3024), (49200, 54224), (99376, None))]
        )


if __name__ == "__main__":
    main(qa_stages)
