"""What users stored with a release opens whole: results, tables, masks, captures and flowgraphs.

The release itself wrote the files in tests/release. See test_release.py for the interface.
"""

import ast
import hashlib
import json
import os
import re
import shutil
import sys

import numpy as np
import pytest

import companion
import gr_afterglow
from release import observe
from release.masks import MASKS
from support import write_sigmf

# How a newly placed window opens. Companion saves every parameter, so old flowgraphs keep theirs.
NEW_LOOKS = {
    "colormap": {"default": "'afterglow'"},
    "waterfall_span": {"default": "None", "dtype": "raw"},
}


@pytest.fixture(params=observe.RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def read(path):
    return json.loads(path.read_text())


@pytest.fixture
def stored(release):
    return read(release / "stored.json")


def test_a_snapshot_opens_and_merges_with_a_fresh_one(release, stored):
    old, told = gr_afterglow.Snapshot.load(release / "snapshot.npz"), stored["snapshot's settings"]
    assert observe.snapshot_values(old) == stored["snapshot"]
    settings = {key: getattr(old.settings, key) for key in told}
    assert {key: repr(value) for key, value in settings.items()} == told

    analyzer = gr_afterglow.Analyzer(**settings)
    analyzer.feed(observe.signal(8192, (3000, 3300, -10))[:4096])
    fresh = analyzer.snapshot()
    # The release had the same samples. Other levels would merge, and mean nothing.
    assert fresh.mean_db == pytest.approx(old.mean_db, abs=0.02)
    for both in (old.merge(fresh), fresh.merge(old)):
        assert both.spectra == 2 * old.spectra
        assert np.array_equal(both.counts, old.counts + fresh.counts)


def test_a_tuning_file_loses_no_entry(release, tmp_path):
    def entries(path):
        return sorted(read(path)["entries"], key=lambda each: (each["kernel"], each["precision"]))

    def assert_whole(path):
        for old, new in zip(entries(release / "tuning.json"), entries(path), strict=True):
            assert all(new[key] == value for key, value in old.items() if key != "results")
            for before, after in zip(old["results"], new["results"], strict=True):
                assert before["rate"] == after["rate"]
                assert before["parameters"].items() <= after["parameters"].items()

    own, new, exported = (tmp_path / name for name in ("own.json", "new.json", "exported.json"))
    shutil.copyfile(release / "tuning.json", own)
    observe.afterglow("tune", "--merge", own, "--table", new)
    assert_whole(new)
    observe.afterglow("tune", "--export", exported, "--table", own)
    assert_whole(exported)
    # Adding to the old table rewrites it.
    exported.write_text(json.dumps({**read(exported), "entries": entries(exported)[:1]}))
    observe.afterglow("tune", "--merge", exported, "--table", own)
    assert_whole(own)


def test_a_tuning_file_is_found_where_the_release_kept_it(release, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "afterglow").mkdir()
    shutil.copyfile(release / "tuning.json", tmp_path / "afterglow/tuning.json")
    # Its entries may be stale, which is only a warning.
    observe.afterglow("analyze", release / "capture.sigmf-meta")
    observe.afterglow("tune", "--export", tmp_path / "out.json")
    assert len(read(tmp_path / "out.json")["entries"]) == len(
        read(release / "tuning.json")["entries"]
    )


def test_a_saved_mask_opens(release, stored):
    points = stored["saved mask"]["points"]
    assert gr_afterglow.load_mask(release / "mask.csv").tolist() == points
    by_file, by_points = (
        gr_afterglow.Trigger(1e6, center_freq=868.3e6, mask_db=mask).mask_db
        for mask in (release / "mask.csv", points)
    )
    assert np.array_equal(by_file, by_points)


def test_masks_give_the_same_points(stored, tmp_path):
    now = {name: observe.mask_in(MASKS[name], tmp_path) for name in stored["masks"]}
    assert now == stored["masks"]


def test_a_capture_opens(release, stored):
    with gr_afterglow.open_recording(release / "capture.sigmf-meta") as recording:
        assert stored["capture"] == {
            "input_type": recording.input_type,
            "samp_rate": recording.samp_rate,
            "center_freq": recording.center_freq,
            "samples": recording.samples,
            "time": pytest.approx(recording.captures[0].time, abs=5e-7, rel=0),
            "sha256": hashlib.sha256(recording.read(0, 2**20).tobytes()).hexdigest(),
        }


def test_a_survey_resumes_from_its_checkpoints(release, stored, tmp_path):
    then, out = stored["survey"], tmp_path / "survey"
    shutil.copytree(release / "survey", out)
    for path in release.glob("capture.*"):
        shutil.copyfile(path, tmp_path / path.name)
    # The name that the release would have given it, had it run in this folder.
    name = observe.checkpoint_name(tmp_path / "capture.sigmf-meta", then["settings"])
    (checkpoint,) = (out / ".checkpoints").iterdir()
    old = gr_afterglow.Snapshot.load(checkpoint)
    checkpoint.rename(checkpoint.with_name(name))
    # Silence of the same size and age: only the checkpoint can give the old results.
    data = tmp_path / "capture.sigmf-data"
    status = data.stat()
    data.write_bytes(bytes(status.st_size))
    os.utime(data, ns=(status.st_atime_ns, status.st_mtime_ns))

    observe.afterglow(*observe.SURVEY, cwd=tmp_path)
    new = gr_afterglow.Snapshot.load(next(out.glob("*.npz")))
    assert observe.snapshot_values(new) == observe.snapshot_values(old)
    assert set(then["files"]) <= {path.name for path in out.iterdir()}
    for table, names in then["columns"].items():
        assert observe.columns(out)[table][: len(names)] == names


@pytest.mark.debian_tools
def test_grc_blocks_keep_their_parameters(release):
    blocks = observe.grc_blocks()
    now = {
        f"{name}.{each['id']}": observe.grc_parameter(block, each)
        for name, block in blocks.items()
        for each in block["parameters"]
    }
    for name, then in read(release / "grc.json")["parameters"].items():
        assert name in now
        then |= NEW_LOOKS.get(name.partition(".")[2], {})
        # A saved flowgraph holds the text of an option.
        old, new = ({str(each) for each in p["options"] or ()} for p in (then, now[name]))
        assert old <= new, name
        # A folder's chooser is a text box with a button.
        assert (then["dtype"], now[name]["dtype"]) in (
            2 * (then["dtype"],),
            ("string", "dir_select"),
        ), name
        assert observe.grc_default(now[name]) == observe.grc_default(then), name
        assert now[name]["used"] or not then["used"], name


@pytest.mark.debian_tools
def test_grc_blocks_make_the_same_calls(release):
    """Each released parameter holds a variable's name, and the later ones have their defaults."""
    from mako.template import Template

    def plain(call):
        return ast.unparse(ast.parse(call))

    then = read(release / "grc.json")
    for name, callbacks in then["callbacks"].items():
        typed = {
            key.partition(".")[2]: "my_" + key.partition(".")[2]
            for key, parameter in then["parameters"].items()
            if key.startswith(f"{name}.") and parameter["dtype"] in ("int", "real", "raw", "bool")
        }
        block = companion.placed(name, **typed)
        released = {plain(Template(each).render(**block.namespace_templates)) for each in callbacks}
        assert released <= set(map(plain, block.templates.render("callbacks"))), name
        call = ast.parse(block.templates.render("make")).body[0].value
        passed = {each.arg: ast.unparse(each.value) for each in call.keywords}
        assert typed.items() <= passed.items(), name


@pytest.mark.debian_tools
def test_grc_blocks_keep_their_ports(release):
    then, blocks = read(release / "grc.json"), observe.grc_blocks()
    for name in then["ports"]:
        for changes, ports in then["ports"][name]:
            now = observe.grc_ports(blocks[name], changes)
            # A new port is fine if an old flowgraph may leave it open.
            kept = {port: kind for port, kind in now.items() if port in ports or kind != "optional"}
            assert kept == ports, (name, changes)


@pytest.mark.debian_tools
def test_flowgraphs_compile(release, tmp_path):
    flowgraphs = sorted(release.glob("examples/*.grc"))
    observe.grcc(flowgraphs, tmp_path)
    for path in flowgraphs:
        # grcc can leave out a block that it does not know.
        made = re.findall(r"afterglow\.(\w+)\(", (tmp_path / f"{path.stem}.py").read_text())
        assert sorted(made) == sorted(re.findall(r"id: afterglow_(\w+)", path.read_text()))


def test_the_example_program_runs(release):
    program, capture = release / "examples/analyze_recording.py", release / "capture.sigmf-meta"
    assert "at 868428000 Hz" in observe.run(sys.executable, program, capture)


@pytest.mark.debian_tools  # It was generated for Debian's GNU Radio.
def test_generated_python_runs(release, tmp_path):
    printed = observe.run(sys.executable, release / "examples/analyzer_peaks.py", cwd=tmp_path)
    found = re.findall(r"freq_hz \. #\[([\d.]+)", printed)
    assert list(map(float, found)) == pytest.approx([100.25e6] * 2, abs=100)
    assert (tmp_path / "mean_db.f32").stat().st_size == 2 * 1024 * 4

    write_sigmf(tmp_path / "band", observe.signal(500_000, (400_000, 403_000, -20)))
    printed = observe.run(sys.executable, release / "examples/watch_band.py", cwd=tmp_path)
    assert "peak_db" in printed and len(list(tmp_path.glob("captures/*.sigmf-meta"))) == 1
