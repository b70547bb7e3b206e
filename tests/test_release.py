"""A program written against a release keeps working. Additions are fine.

tests/release holds what each release showed. These tests use nothing private, so a failure here
is a broken promise: mend the code, and leave the record as it is.
"""

import builtins
import functools
import importlib
import json
import shutil

import pytest

import gr_afterglow
from release import observe

# For each setting, a value that is not the default and needs no other kernel.
OTHER_VALUES = {
    **{"samp_rate": 2e6, "center_freq": 1e8, "window": "hann", "window_length": 1024},
    **{"overlap": 0.25, "unit": "dBFS/Hz", "offset_db": 1.5, "ref_level": -10, "range_db": 90},
    **{"spectra_per_frame": 7, "rise": 0.2, "decay": 2, "live_time": 0.3, "hold_decay": 4},
    "vector_rate": 100,
}
SETTER_VALUES = {
    **OTHER_VALUES,
    **{"fft_size": 1024, "center": 2e8, "span": 3e6, "low": -90, "high": -10, "mask_db": -40},
    **{"box": (0, 1e3, -50, -20), "threshold": 0.2, "min_duration": 0.01, "holdoff": 0.1},
    **{"hysteresis_db": 2, "within_db": 30, "floor_db": -100, "spacing": 4, "seconds": 1e9},
}
# These defaults only say how a window opens, and no program's results depend on them.
NEW_LOOKS = {("colormap", "magma"): "afterglow", ("waterfall_span", 10.0): None}


@functools.cache
def record(release):
    return json.loads((release / "interface.json").read_text())


def each(section, wanted=lambda released, name: True):
    """Runs a test for each entry of a section, in each release."""
    cases = [
        pytest.param(
            *(release, name, entry),
            id=f"{release.name}-{name}",
            marks=[pytest.mark.debian_tools] * (name in observe.WINDOWS),
        )
        for release in observe.RELEASES
        for name, entry in record(release)[section].items()
        if wanted(record(release), name)
    ]
    return pytest.mark.parametrize(("release", "name", "then"), cases)


def methods(released, name):
    calls = released["calls"].items()
    return {key.split(".")[1]: call for key, call in calls if key.startswith(f"{name}.")}


@pytest.fixture
def make(request, release, name, monkeypatch):
    if name in observe.WINDOWS:
        for variable, value in request.getfixturevalue("display").items():
            monkeypatch.setenv(variable, value)
    return functools.partial(observe.make, name, release / "capture.sigmf-meta")


@functools.cache
def results(release):
    return observe.results(release / "capture.sigmf-meta")


def assert_takes_the_same(function, then, label):
    now, positional = observe.arguments(function), then.get("positional", [])
    assert now["positional"][: len(positional)] == positional, label
    listed, named = {*now["positional"], *now["keyword"]}, {*positional, *then.get("keyword", ())}
    assert named <= listed, label
    # What went through `**` may be listed now, and then its default shows too.
    through = {**then.get("through", {}), **then.get("changes", {})}
    if then.get("open") and not now["open"]:
        # Blocks with no stream output ignore `outputs`. That they take it is tested below.
        assert through and set(through) - {"outputs"} <= listed, label
    defaults = {key: value for key, value in then.get("through", {}).items() if key in listed}
    for key, value in {**defaults, **then.get("defaults", {})}.items():
        assert key in now["defaults"], f"{label} now needs {key}"
        value = (
            NEW_LOOKS.get((key, value), value) if key in ("colormap", "waterfall_span") else value
        )
        assert value in ("...", now["defaults"][key]), f"{label} has another default {key}"
    assert listed - set(now["defaults"]) <= named, f"{label} needs a new argument"


def test_a_release_is_pinned():
    assert observe.RELEASES and gr_afterglow.__version__


@each("names")
def test_public_names(release, name, then):
    module = importlib.import_module(name)
    assert set(then) <= set(module.__all__)
    # The windows need Qt. Tests that are marked for it load them.
    assert [each for each in set(then) - set(observe.WINDOWS) if not hasattr(module, each)] == []


@each("bases")
def test_base_classes(release, name, then):
    for base in then:
        if base == "gr.basic_block":
            expected = importlib.import_module("gnuradio.gr").basic_block
        else:
            expected = getattr(builtins, base, None) or observe.public(base)
        assert issubclass(observe.public(name), expected)


@each("calls", lambda _, name: "." not in name)
def test_arguments_of_functions_and_constructors(release, name, then):
    assert_takes_the_same(observe.public(name), then, name)


@each("attributes")
def test_members_and_their_arguments(release, name, then, make):
    thing = results(release)[name] if name in results(release) else make()
    assert [m for m in then if not hasattr(thing, m) or callable(getattr(thing, m))] == []
    for method, call in methods(record(release), name).items():
        # A generated setter may show no signature. The test of setters calls each.
        if not (method.startswith("set_") and observe.arguments(getattr(thing, method))["open"]):
            assert_takes_the_same(getattr(thing, method), call, f"{name}.{method}")


@each("calls", lambda released, name: "through" in released["calls"][name])
def test_every_keyword_still_constructs(release, name, then, make):
    defaults = then["through"]
    plain, spelt_out = make(), make(**defaults)
    if "settings" in record(release)["attributes"][name]:
        settings = {k: v for k, v in defaults.items() if k in record(release)["settings"][name]}
        for thing in (plain, spelt_out):
            assert {key: getattr(thing.settings, key) for key in settings} == settings
        others = {key: OTHER_VALUES[key] for key in settings if key in OTHER_VALUES}
        changed = make(**others).settings
        assert {key: getattr(changed, key) for key in others} == others


@each("attributes", lambda released, name: {"configure", "set_range"} & {*methods(released, name)})
def test_setters_and_configure_take_their_keywords(release, name, then, make):
    def took(answer):
        # A block says whether it took a value; the library raises if it does not.
        return answer is True or name in gr_afterglow.__all__

    thing = make()
    calls, shown = methods(record(release), name), record(release)["settings"].get(name, ())
    for method, call in calls.items():
        if method.startswith("set_"):
            values = {key: SETTER_VALUES[key] for key in call["positional"]}
            assert took(getattr(thing, method)(**values)), method
            assert took(getattr(thing, method)(*values.values())), method
            for key in set(values) & set(shown):
                assert getattr(thing.settings, key) == values[key], method
    for key, value in calls.get("configure", {}).get("changes", {}).items():
        assert took(thing.configure(**{key: value})), key
        assert key not in shown or getattr(thing.settings, key) == value


@pytest.mark.parametrize("release", observe.RELEASES, ids=lambda path: path.name)
def test_a_trigger_fires_by_the_same_default_rules(release):
    assert observe.events_by_default() == record(release)["events"]


@each("messages")
def test_keys_of_messages(release, name, then):
    assert then.items() <= observe.message_keys(name).items()


@each("flags")
def test_flags(release, name, then):
    now = observe.flags(*name.split())
    assert set(then) <= set(now)
    for flag, (values, *choices) in then.items():
        assert now[flag][0] == values, flag
        assert set(choices) <= set(now[flag][1:] or choices), flag


@each("json")
def test_keys_of_json(release, name, then, tmp_path):
    for path in release.glob("capture.*"):
        shutil.copy(path, tmp_path)
    assert set(then) <= set(observe.json_keys(name, tmp_path))


@pytest.mark.parametrize("release", observe.RELEASES, ids=lambda path: path.name)
def test_what_analyze_saves(release, tmp_path):
    then = record(release)["analyze's files"]
    now = observe.analyze_files(release / "capture.sigmf-meta", tmp_path)
    assert now["events.csv"][: len(then["events.csv"])] == then["events.csv"]
    # No flag sets the length of a frame: the command picks it.
    settings = {key: each for key, each in then["settings"].items() if key != "spectra_per_frame"}
    assert settings.items() <= now["settings"].items()
    for name in ("arrays.npz", "sigmf-meta"):
        assert set(then[name]) <= set(now[name])
