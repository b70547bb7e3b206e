"""The tuning table, and `afterglow tune`."""

import copy
import json
from dataclasses import replace

import pytest

from gr_afterglow import AfterglowWarning, Analyzer
from gr_afterglow.core.settings.analysis import FFT_SIZES, USUAL_SIZES
from gr_afterglow.opencl.autotune import search, table, trial
from gr_afterglow.opencl.autotune.plan import choose_pad, choose_plan, plans
from gr_afterglow.opencl.autotune.table import DeviceKey, Entry
from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.opencl.ops.parameters import HistogramTile, PadShape

A, B, C = (HistogramTile(qs, 64, 3) for qs in (32, 16, 8))


class Card:
    """As much of a device as a look-up needs."""

    def __init__(self, vendor="nvidia", architecture="sm_90", name="X", most=1024):
        self.type, self.vendor, self.architecture, self.name = "gpu", vendor, architecture, name
        self.local_memory, self.max_work_group, self.driver = 2**15, most, "1"
        self.global_memory = 2**32

    def allows_group(self, x, y=1):
        return x * y <= self.max_work_group


def entry(card, rates):
    return Entry(
        "histogram",
        "single",
        1024,
        DeviceKey.of(card),
        card.driver,
        table.kernel_hash("histogram"),
        rates,
    )


def test_lookup_falls_back_and_stays_within_limits(monkeypatch):
    entries = [
        entry(Card(name="X"), {A: 100, B: 90, C: 60}),
        entry(Card(name="Y"), {A: 70, B: 100, C: 80}),
        entry(Card(architecture="sm_50", name="Z"), {A: 10, B: 20, C: 100}),
    ]
    monkeypatch.setattr(table, "_shipped", lambda: entries)
    assert choose_plan(Card(name="X"), 1024).tile == A
    assert choose_plan(Card(name="new"), 1024).tile == B  # The best worst case of X and Y.
    assert choose_plan(Card(architecture="sm_99", name="new"), 1024).tile == C
    assert choose_plan(Card("amd", "gfx1", "new"), 1024).tile not in (A, B, C)
    assert choose_plan(Card(name="X", most=256), 1024).tile == B
    assert choose_plan(Card(name="X", most=32 * 2), 2048).tile.qs == 8


@pytest.mark.parametrize("size", FFT_SIZES)
def test_the_shipped_table_serves_any_gpu(size):
    measured = {e.kernel for e in table.load(table.SHIPPED) if e.size == size}
    assert {"fft_gpu", "histogram"} <= measured or size not in USUAL_SIZES
    for card in (Card(), Card("amd", "gfx900", most=256), Card("arm", "", most=64)):
        for plan in plans(card, size, None, 0):
            assert plan.fft.fits(card, size) and plan.tile.fits(card, size)


def test_other_vendors_get_fewer_points_than_nvidia():
    points = [
        choose_plan(Card(vendor), 1024).fft.points for vendor in ("nvidia", "amd", "intel", "x")
    ]
    assert points == [32, 16, 8, 8]


def test_sixteen_lanes_are_tried_where_the_processor_has_them():
    device = copy.copy(matching_devices()[0])
    for device.cpu_lanes, widths in ((8, {8}), (16, {8, 16})):
        tried = list(search.space.cpu_builds(choose_plan(device, 4096, "cpu").fft, device, 4096))
        assert {fft.lanes(4096) for fft in tried if fft.fits(device, 4096)} == widths


def test_a_file_of_format_1_opens(tmp_path):
    stored = tmp_path / "tuning.json"
    stored.write_text("""{"format_version": 1, "entries": [{"kernel": "histogram",
        "precision": "single",
        "size": 1024, "device": {"type": "gpu", "vendor": "v", "architecture": "a", "name": "n"},
        "driver": "d", "kernel_hash": "h",
        "results": [{"parameters": {"qs": 16, "tile_rows": 64, "groups_per_unit": 3},
        "rate": 2.5}]}]}""")
    assert table.load(stored) == [
        Entry("histogram", "single", 1024, DeviceKey("gpu", "v", "a", "n"), "d", "h", {B: 2.5})
    ]


@pytest.mark.parametrize("fault", ["driver", "kernel_hash", "cut", "types", "version"])
def test_a_stale_or_damaged_file_is_ignored_with_a_warning(fault):
    device, path = copy.copy(matching_devices()[0]), table.user_path()
    path.parent.mkdir()
    table.save(path, [entry(device, {C: 1})])
    assert choose_plan(device, 1024, "gpu").tile == C
    if fault in ("driver", "kernel_hash"):
        table.save(path, [replace(entry(device, {C: 1}), **{fault: "an older one"})])
    else:
        spoilt = {
            "cut": ("]\n}\n", ""),
            "types": ('"qs": 8', '"qs": "8"'),
            "version": ('n": 1,', 'n": 99,'),
        }
        path.write_text(path.read_text().replace(*spoilt[fault]))
    with pytest.warns(AfterglowWarning, match="ignoring"):
        assert choose_plan(device, 1024, "gpu").tile != C


def test_the_first_releases_pad_entries_still_count():
    device, path, shape = matching_devices()[0], table.user_path(), PadShape(8, 2, 3, 1)
    path.parent.mkdir()
    key = DeviceKey.of(device)
    table.save(
        path, [Entry("pad", "single", 4, key, device.driver, "ca72db99e8124969", {shape: 1})]
    )
    assert choose_pad(device, 4, "single") == shape


def test_tune_survives_bad_candidates_and_keeps_what_was_there(cli, monkeypatch, tmp_path):
    device, path = matching_devices()[0], table.user_path()
    Analyzer(1e6)
    assert not path.exists()  # Nothing tunes unasked.
    start, build = choose_plan(device, 64).fft, trial.ResidentTrial.build
    unbuildable, wrong, fine = (replace(start, groups_per_unit=n) for n in (101, 102, 103))

    def sabotaged(self, size, plan):
        if plan.fft == unbuildable:
            device.program("spectrum_gpu.cl", {})
        pipeline = build(self, size, plan)
        if plan.fft == wrong:
            pipeline.adopt(self.settings(size).replace(window="hann"))
        return pipeline

    monkeypatch.setattr(trial.ResidentTrial, "build", sabotaged)
    for name in ("gpu_builds", "cpu_builds"):
        monkeypatch.setattr(search.space, name, lambda *_: [unbuildable, wrong, fine])
    monkeypatch.setattr(search.space, "launches", lambda *_: [])
    monkeypatch.setattr(search.space, "tiles", lambda *_: [])
    path.parent.mkdir()
    path.write_text("damaged")
    done = cli("tune", "--sizes", 64, "--seconds", 100)
    assert done.status == 0 and "gain" in done.out
    assert "does not build" in done.err and "wrong result" in done.err
    assert path.with_name("tuning.json.old").read_text() == "damaged"
    assert set(table.load(path)[0].rates) == {start, fine}

    assert cli("tune", "--export", tmp_path / "mine.json").status == 0
    table.save(tmp_path / "theirs.json", [entry(Card(), {A: 1})])
    assert (
        cli("tune", "--merge", tmp_path / "mine.json", "--table", tmp_path / "theirs.json").status
        == 0
    )
    names = {
        each["device"]["name"]
        for each in json.loads((tmp_path / "theirs.json").read_text())["entries"]
    }
    assert names == {"X", device.name}
