"""What a user can see of gr-afterglow, as plain data. It uses only the public interface.

record.py stores what these functions give on a release, and the tests ask them again today.
"""

import contextlib
import csv
import hashlib
import importlib
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
import types
from pathlib import Path

import numpy as np

import gr_afterglow as library

CHECKOUT = Path(library.__file__).resolve().parents[2]
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.json"))
WINDOWS = ("qt_sink", "frame_sink")
SURVEY = ("survey", "capture.sigmf-meta", "--out", "survey")


def plain(value):
    """As it would come back from JSON. Whatever JSON cannot hold becomes "..."."""
    return json.loads(json.dumps(value, default=lambda _: "..."))


def public(name):
    """Classes and functions are the library's; other names are blocks."""
    if name in library.__all__:
        return getattr(library, name)
    return getattr(importlib.import_module("gnuradio.afterglow"), name)


def run(*command, cwd=None, **changes):
    paths = os.pathsep.join(filter(None, [str(CHECKOUT / "python"), os.environ.get("PYTHONPATH")]))
    env = {**os.environ, "PYTHONPATH": paths, **changes}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def afterglow(*arguments, **keywords):
    return run(sys.executable, "-m", "gr_afterglow", *arguments, **keywords)


def grcc(flowgraphs, out):
    """With a fresh home, so that no installed block stands in for one of this checkout's."""
    run("grcc", "-o", out, *flowgraphs, HOME=str(out), GRC_BLOCKS_PATH=str(CHECKOUT / "grc"))


def signal(count, *bursts):
    """Faint noise, and for each (start, stop, dBFS) a tone at an eighth of the rate."""
    samples = np.random.RandomState(0).normal(0, 1e-3, 2 * count).view(complex)
    for start, stop, db in bursts:
        samples[start:stop] += 10 ** (db / 20) * np.exp(0.25j * np.pi * np.arange(start, stop))
    return samples.astype(np.complex64)


def make(name, capture, **keywords):
    """A class or a block, with the least that it needs."""
    needs = {
        "histogram": (1024, 4),
        "pad": ((2, 2), (4, 4)),
        "unpack": ("sc16",),
        "recording_source": (capture,),
        "downconvert": (1e6, 0, 10),
        "sweep": (1e6, 88e6, 89e6),
        "spectrum_log": (1e6, tempfile.mkdtemp()) if name == "spectrum_log" else (),
        "quantize": (1024,) if name.islower() else (),
        **dict.fromkeys(("equalize", "minmax", "peaks"), (1024,)),
    }
    least = {
        "Settings": {"samp_rate": 1e6},
        "trigger": {"mask_db": -30},
        "Sweep": {"tune": bool},
        "web_sink": {"port": 0},
    }.get(name, {})
    arguments = () if name == "Settings" else needs.get(name.lower(), (1e6,))
    return public(name)(*arguments, **{**keywords, **least})


def results(capture):
    """One of each kind of object that a user is handed."""
    trigger = library.Trigger(1e6, mask_db=-30, outputs=("max",))
    trigger.feed(signal(8192, (2048, 4096, -20)))
    trigger.end_frame()
    snapshot, histogram = trigger.snapshot(), make("Histogram", capture)
    detector = library.Detector(1e6, extract=True)
    detector.feed(signal(2**18, (2**17, 2**17 + 8192, -20)))
    detector.finish()
    with library.open_recording(capture) as recording:
        return {
            "Signal": detector.signals()[0],
            "Burst": detector.bursts()[0],
            "Frames": trigger.frames()[0],
            "Snapshot": snapshot,
            "Event": trigger.events()[0],
            "Band": snapshot.occupied_bandwidth(),
            "Device": library.devices()[0],
            "Recording": recording,
            "Capture": recording.captures[0],
            "Totals": histogram.snapshot(),
            "PeakList": library.Peaks(1024)(snapshot.max_db)[0],
            "Extremes": library.MinMax(1024)(snapshot.max_db),
            "Equalized": library.Equalize(1024)(np.zeros(1024, np.uint8)),
        }


def arguments(function):
    """Names that go by position, names that go only by keyword, defaults, and any `**`."""
    found = {"positional": [], "keyword": [], "defaults": {}, "open": False}
    for name, each in inspect.signature(function).parameters.items():
        if each.kind is each.VAR_KEYWORD:
            found["open"] = True
        elif each.kind is not each.VAR_POSITIONAL:
            place = "keyword" if each.kind is each.KEYWORD_ONLY else "positional"
            found[place].append(name + "/" * (each.kind is each.POSITIONAL_ONLY))
            if each.default is not each.empty:
                found["defaults"][name] = plain(each.default)
    return found


def events_by_default():
    """A trigger does not tell its rules, so their defaults show only in when it fires."""

    def fired(count, *bursts, **keywords):
        trigger = library.Trigger(1e5, **keywords)
        trigger.feed(signal(count, *bursts))
        trigger.finish()
        return [[e.offset, round(e.duration, 6), e.ongoing] for e in trigger.events()]

    def sagging_to(db):
        return (4096, 8192, -28), (8192, 12288, db), (12288, 16384, -28)

    # Long enough that the mask is the plain max. From few spectra, 0.1.0's gave false events.
    learner = library.Trigger(1e5, learn=1)
    learner.feed(signal(100_000))
    box = {"box": (12e3, 13e3, -22, -18), "spectra_per_frame": 100}
    return {
        "fire_on, min_duration, holdoff, repeat": fired(
            16384, (4000, 4200, -10), (5536, 5736, -10), mask_db=-30
        ),
        "max_duration": fired(120_000, (4096, 120_000, -20), mask_db=-30),
        "hysteresis_db": [fired(20480, *sagging_to(db), mask_db=-30) for db in (-30.8, -31.2)],
        "threshold": [fired(110_000, (4096, 4096 + 512 * n, -20), **box) for n in (10, 13)],
        "margin_db": round(float(np.mean(learner.mask_db - learner.snapshot().max_db)), 2),
    }


def flags(*command):
    """How many values each flag takes ("0", "1" or "+"), then its choices if the help has any."""
    found = {}
    for names in re.findall(r"^  (-\S+(?: \S+)*)", afterglow(*command, "--help"), re.M):
        for flag, _, value in (name.partition(" ") for name in names.split(", ")):
            choices = re.findall(r"[\w-]+", value) if value.startswith("{") else []
            found[flag] = ["+" if "..." in value else "1" if value else "0", *choices]
    return found


def _keys(value, path=""):
    if isinstance(value, list):
        return {key for each in value for key in _keys(each, f"{path}[]")}
    if isinstance(value, dict) and not path.endswith(".beside"):  # Its keys are peers' names.
        return {key for name, each in value.items() for key in _keys(each, f"{path}.{name}")}
    kinds = {str: "text", bool: "bool", int: "number", float: "number"}
    # A figure has no rate where its peer is not installed.
    return {path if path.endswith(".rate") else f"{path}: {kinds.get(type(value), 'other')}"}


def json_keys(command, folder):
    """The path and the kind of every value that the command prints."""
    return sorted(_keys(json.loads(afterglow(*command.split(), "--json", cwd=folder))))


def columns(folder):
    return {p.name: next(csv.reader(p.read_text().splitlines())) for p in folder.glob("*.csv")}


def analyze_files(capture, folder):
    """What `analyze` saves. The settings in its npz show the defaults of its flags."""
    outputs = ("--mask", "-30", "--events", "events.csv", "--npz", "arrays.npz")
    afterglow("analyze", capture, *outputs, "--capture-dir", "captures", cwd=folder)
    (meta,) = folder.glob("captures/*.sigmf-meta")
    with np.load(folder / "arrays.npz") as arrays:
        return {
            "events.csv": columns(folder)["events.csv"],
            "arrays.npz": sorted(arrays),
            "settings": json.loads(str(arrays["settings"])),
            "sigmf-meta": sorted(_keys(json.loads(meta.read_text()))),
        }


def message_keys(port):
    """The Python type of each value in the first message from the port `event` or `peaks`."""
    import pmt
    from gnuradio import blocks, gr

    if port == "event":
        source = blocks.vector_source_c(signal(16384, (2048, 4096, -20)).tolist())
    else:
        source = blocks.vector_source_f((-abs(np.arange(1024.0) - 600)).tolist() * 8, False, 1024)
    block = make("trigger" if port == "event" else "peaks", None)
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(source, block)
    graph.msg_connect(block, port, store, "store")
    graph.run()
    return {key: type(each).__name__ for key, each in pmt.to_python(store.get_message(0)).items()}


def grc_blocks():
    import yaml

    paths = sorted(CHECKOUT.glob("grc/*.block.yml"))
    loaded = [yaml.safe_load(path.read_text()) for path in paths]
    return {each["id"]: each for each in loaded}


def grc_parameter(block, parameter):
    expressions = " ".join(re.findall(r"\$\{(.*?)\}", block["templates"]["make"]))
    used = parameter["id"] in re.findall(r"\w+", expressions)
    return {key: parameter.get(key) for key in ("dtype", "default", "options")} | {"used": used}


def grc_default(parameter):
    """Its value where GRC evaluates it, so that `1` and `1.0` are the same default."""
    text = str(parameter["default"])
    if parameter["dtype"] in ("int", "real", "raw", "bool"):
        with contextlib.suppress(NameError, SyntaxError):
            return plain(eval(text, {}))
    return text


def grc_callbacks(block):
    return list(block["templates"].get("callbacks", ()))


def grc_ports(block, changes):
    """The ports that GRC shows with some parameters changed, by what a connection calls them."""
    scope = {}
    for each in block["parameters"]:
        text = changes.get(each["id"], each.get("default"))
        if "option_attributes" in each:
            at, lists = each["options"].index(text), each["option_attributes"]
            scope[each["id"]] = types.SimpleNamespace(**{k: v[at] for k, v in lists.items()})
        elif each["dtype"] in ("int", "real", "raw", "bool"):
            scope[each["id"]] = eval(str(text), {"samp_rate": 1e6})

    def filled(text):
        return eval(text[2:-1].strip(), dict(scope)) if str(text).startswith("${") else text

    found = {}
    for side in ("inputs", "outputs"):
        shown = [port for port in block.get(side, ()) if not filled(port.get("hide"))]
        for number, port in enumerate(p for p in shown if p.get("domain") != "message"):
            kind = f"{filled(port['dtype'])} x {filled(port.get('vlen', 1))}"
            found[f"{side} {port.get('id', number)}"] = kind
        for port in (p for p in shown if p.get("domain") == "message"):
            found[f"{side} {port['id']}"] = "optional" if port.get("optional") else "required"
    return found


def checkpoint_name(meta, settings):
    """What release 0.1.0 calls the checkpoint of a cf32 SigMF pair that is one piece of whole hops.

    The name hashes the real path and the mtime, so a stored folder cannot keep it. This is the
    release's formula written out; record.py checks it against the name that the release gave.
    """
    data = meta.with_suffix(".sigmf-data").stat()
    samples = data.st_size // 8
    encoding = (
        "Encoding(is_complex=True, kind='f', width=4, order='<', zero=None, "
        "channels=1, channel=0, swap_iq=False)"
    )
    layout = f"({(data.st_size, data.st_mtime_ns)}, {encoding}, [0], {[0, samples]})"
    stamp = hashlib.sha256(layout.encode()).hexdigest()
    opening = dict.fromkeys(("format", "samp_rate", "center_freq"))
    opening.update(channel=0, swap_iq=False)
    facts = [1, os.path.realpath(meta), stamp, [0, samples], opening, settings]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32] + ".npz"


def snapshot_values(snapshot):
    """Every value, with each array as its shape and a digest."""

    def digest(array):
        return [list(array.shape), hashlib.sha256(array.astype("<f8").tobytes()).hexdigest()[:16]]

    names = ("max_db", "min_db", "mean_db", "live_db", "hold_db", "counts", "persistence")
    arrays = {name: digest(getattr(snapshot, name)) for name in ("freq_hz", *names)}
    return {**arrays, "spectra": snapshot.spectra, "bad_spectra": snapshot.bad_spectra}


def mask_in(raw, folder):
    """The points in a file of these bytes, or why it is refused."""
    (folder / "mask.txt").write_bytes(raw)
    try:
        return library.load_mask(folder / "mask.txt").tolist()
    except library.InputError as error:
        return str(error)
