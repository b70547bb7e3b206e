"""Pins a release: stores its interface, and files that it wrote, in tests/release/VERSION.

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE/python:tests python -m release.record

It needs grcc and a display (xvfb-run will do). Run it once for each release, and edit no result.
"""

import contextlib
import functools
import hashlib
import inspect
import json
import math
import re
import shutil
import tempfile
from pathlib import Path

from gnuradio import afterglow, gr

import gr_afterglow as library
from gr_afterglow.core.settings.analysis import SINCE_THE_FIRST_RELEASE
from release import observe
from release.masks import MASKS

OUT = Path(__file__).resolve().with_name(library.__version__)
CAPTURE = OUT / "capture.sigmf-meta"
JSON_COMMANDS = (
    "analyze capture.sigmf-meta",
    "analyze capture.sigmf-meta --mask -30",
    "devices",
    "selftest --only quantize",
    "bench --only kernels --seconds 0.01",
)
# What 0.1.0 takes through `**` and shows in no public signature, with the documented defaults.
UNLISTED = {
    **{"fire_on": "enter", "min_duration": 0, "max_duration": 1, "hysteresis_db": 1, "holdoff": 0},
    **{"repeat": True, "margin_db": 6, "box": None, "threshold": 0.1, "vector_rate": None},
    **{"title": "", "colormap": "magma", "waterfall_span": 10, "waterfall_rows": 8192},
    "auto_range": False,
}
PROTOCOLS = ("__call__", "__len__", "__getitem__", "__enter__", "__exit__")


def save(name, sections):
    """One line for each entry, so that the file is small and can be read."""
    parts = []
    for title, entries in sections.items():
        lines = ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items())
        parts.append(f'"{title}": {{\n{lines}}}')
    (OUT / name).write_text("{" + ",\n".join(parts) + "}\n")


@functools.cache
def documented():
    """The words that the docs set as code, and the members that GRC and the examples use."""
    root = observe.CHECKOUT
    text = "".join(path.read_text() for path in (root / "README.md", *root.glob("docs/*.md")))
    words = re.findall(r"\w+", " ".join(code for _, code in re.findall(r"(?s)(`+)(.+?)\1", text)))
    for path in (*root.glob("grc/*.yml"), *root.glob("examples/*.*")):
        words += re.findall(r"\.(\w+)", path.read_text())
    return {word for word in words if word[0] != "_"} | set(PROTOCOLS)


def members(thing):
    """Those that the release defined and documented. Its docs promise setters as a whole."""
    ours = ("gr_afterglow", "gnuradio.afterglow")
    names = {n for c in type(thing).__mro__ if c.__module__.startswith(ours) for n in vars(c)}
    names |= set(vars(thing)) - set(vars(gr.basic_block("bare", [], [])))
    return sorted(name for name in names if name in documented() or name.startswith("set_"))


def arguments(function):
    return {key: value for key, value in observe.arguments(function).items() if value}


def taken(call, candidates):
    """The keywords that a call accepts, found by trying each."""
    found = {}
    for key, value in candidates.items():
        with contextlib.suppress(TypeError, library.SettingsError):
            if call(**{key: value}) is not False:
                found[key] = value
    return found


def add_keywords(name, thing, calls):
    """Finds what the constructor and `configure` take through `**`."""
    behind = {"peaks": ["Peaks"], "recording_source": ["open_recording"]}
    defaults = dict(UNLISTED)
    for other in (*behind.get(name.lower(), ["Trigger", "Analyzer", "Settings"]), name):
        defaults.update(observe.arguments(observe.public(other))["defaults"])
    if hasattr(thing, "settings"):
        defaults.update(thing.settings.as_keywords())
    defaults = {key: value for key, value in defaults.items() if value != "..."}
    if calls[name].get("open"):
        listed = inspect.signature(observe.public(name)).parameters
        unlisted = {key: value for key, value in defaults.items() if key not in listed}
        calls[name]["through"] = taken(lambda **k: observe.make(name, CAPTURE, **k), unlisted)
    if calls.get(f"{name}.configure", {}).get("open"):
        calls[f"{name}.configure"]["changes"] = taken(
            thing.configure, {"samp_rate": 1e6} | defaults
        )


def interface():
    names, things = [*library.__all__, *afterglow.__all__], observe.results(CAPTURE)
    calls, bases, attributes = {}, {}, {}
    classes = [name for name in names if inspect.isclass(observe.public(name))]
    for name in names:
        each = observe.public(name)
        if name in classes:
            known = {"gr.basic_block": gr.basic_block}
            known |= {c.__name__: c for c in each.__mro__[1:-1] if c.__module__ == "builtins"}
            known |= {other: observe.public(other) for other in classes if other != name}
            bases[name] = [other for other, base in known.items() if issubclass(each, base)]
        if name not in classes or not issubclass(each, Exception):
            calls[name] = arguments(each)
            if name in classes and name not in things:
                things[name] = observe.make(name, CAPTURE)
    for name, thing in things.items():
        methods = [m for m in members(thing) if inspect.isroutine(getattr(thing, m))]
        attributes[name] = [m for m in members(thing) if m not in methods]
        calls.update({f"{name}.{m}": arguments(getattr(thing, m)) for m in methods})
        if name in classes:
            add_keywords(name, thing, calls)
    return {
        "names": {"gr_afterglow": library.__all__, "gnuradio.afterglow": afterglow.__all__},
        "bases": bases,
        "attributes": attributes,
        "calls": calls,
        "settings": {
            name: list(things[name].settings.as_keywords())
            for name in classes
            if "settings" in attributes.get(name, ())
        },
        "events": observe.events_by_default(),
        "messages": {port: observe.message_keys(port) for port in ("event", "peaks")},
    }


def grc(work):
    (OUT / "examples").mkdir()
    for path in observe.CHECKOUT.glob("examples/*.*"):
        shutil.copyfile(path, OUT / "examples" / path.name)
    headless = ("analyzer_peaks", "watch_band")
    observe.grcc([OUT / "examples" / f"{name}.grc" for name in headless], work)
    for name in headless:
        shutil.copyfile(work / f"{name}.py", OUT / "examples" / f"{name}.py")
    found = {"parameters": {}, "callbacks": {}, "ports": {}}
    for name, block in observe.grc_blocks().items():
        found["callbacks"][name], changes = observe.grc_callbacks(block), [{}]
        for each in block["parameters"]:
            found["parameters"][f"{name}.{each['id']}"] = observe.grc_parameter(block, each)
            if "option_attributes" in each:
                changes += [{each["id"]: option} for option in each["options"]]
            elif each["id"] == "outputs":  # An assert names them all.
                rule = next(rule for rule in block["asserts"] if "set(outputs)" in rule)
                changes.append({"outputs": repr(re.findall(r"'(\w+)'", rule))})
            elif each["id"] in ("fft_size", "vlen", "levels"):
                changes.append({each["id"]: "512"})
        found["ports"][name] = [[change, observe.grc_ports(block, change)] for change in changes]
    return found


def write_files(work):
    """Returns what the release itself reads in them."""
    samples, keywords = observe.signal(8192, (3000, 3300, -10)), {"center_freq": 868.3e6}
    trigger = library.Trigger(
        1.024e6, mask_db=-30, capture_dir=work, pre=1e-3, post=5e-4, **keywords
    )
    trigger.set_time(1_700_000_000.25)
    trigger.feed(samples)
    trigger.finish()
    for suffix in (".sigmf-meta", ".sigmf-data"):
        shutil.copyfile(trigger.captures[0].with_suffix(suffix), CAPTURE.with_suffix(suffix))
    with library.open_recording(CAPTURE) as recording:
        capture = {n: getattr(recording, n) for n in ("input_type", "samp_rate", "center_freq")}
        capture.update(samples=recording.samples, time=recording.captures[0].time)
        capture["sha256"] = hashlib.sha256(recording.read(0, 2**20).tobytes()).hexdigest()

    # Nothing that can change without a build is left at its default.
    keywords.update(window="hann", overlap=0.25, unit="dBFS/Hz", offset_db=1.5, ref_level=-10)
    keywords.update(range_db=130, spectra_per_frame=2, rise=0.01, decay=math.inf, live_time=0.02)
    analyzer = library.Analyzer(1.024e6, hold_decay=3, window_length=1024, **keywords)
    analyzer.feed(samples[:4096])
    snapshot = analyzer.snapshot()
    snapshot.save(OUT / "snapshot.npz")
    settings = {key: repr(value) for key, value in snapshot.settings.as_keywords().items()}

    points = [[868e6, -60.0], [868_300_000.125, -1 / 3], [2.4e9, -45.5]]
    library.save_mask(OUT / "mask.csv", points)

    masks = {name: observe.mask_in(raw, work) for name, raw in MASKS.items()}
    assert all(isinstance(each, list) for each in masks.values()), masks

    # A search finds entries for one kind of device, so one of each kernel comes from the table.
    table = json.loads(next((observe.CHECKOUT / "python").rglob("table.json")).read_text())
    table["entries"] = list({(e["kernel"], e["precision"]): e for e in table["entries"]}.values())
    (work / "some.json").write_text(json.dumps(table))
    observe.afterglow("tune", "--merge", work / "some.json", "--table", OUT / "tuning.json")

    observe.afterglow(*observe.SURVEY, cwd=OUT)
    (checkpoint,) = (OUT / "survey/.checkpoints").iterdir()
    planned = library.Settings(samp_rate=1.024e6, center_freq=868.3e6).as_keywords()
    for name in (
        "settle",
        *SINCE_THE_FIRST_RELEASE,
    ):  # At their defaults, the name leaves them out.
        del planned[name]
    assert checkpoint.name == observe.checkpoint_name(CAPTURE, planned)
    survey = {"settings": planned, "files": sorted(p.name for p in (OUT / "survey").iterdir())}
    survey["columns"] = observe.columns(OUT / "survey")
    for path in (OUT / "survey").glob("*.*"):  # These are large, and only ever written.
        if path.name not in (".checkpoints", "files.csv", "signals.csv"):
            path.unlink()
    return {
        "capture": capture,
        "snapshot": observe.snapshot_values(snapshot),
        "snapshot's settings": settings,
        "saved mask": {"points": points},
        "masks": masks,
        "survey": survey,
    }


def command(work):
    names = re.findall(r"^    (\w[\w-]*)", observe.afterglow("--help").split("\n\n", 1)[1], re.M)
    return {
        "flags": {name: observe.flags(*name.split()) for name in ("", *names)},
        "json": {each: observe.json_keys(each, OUT) for each in JSON_COMMANDS},
        "analyze's files": observe.analyze_files(CAPTURE, work),
    }


def main():
    OUT.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        save("stored.json", write_files(Path(folder)))
        save("grc.json", grc(Path(folder)))
        save("interface.json", {**interface(), **command(Path(folder))})


if __name__ == "__main__":
    main()
