"""A block's definition for GNU Radio Companion."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml
from gnuradio import afterglow

from gr_afterglow.core.settings.declaring import REQUIRED, Setting, declarations
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.core.settings.placement import Buffering, Placement
from gr_afterglow.core.settings.signatures import settings_of
from gr_afterglow.core.settings.trigger import Capturing, FirstMask, Rules
from gr_afterglow.core.settings.viewing import Looks, WaterfallRows

from . import NOTICE

Entry = dict[str, Any]

# GRC has no port type for cu8.
_PORT_TYPES = {"cf32": "complex", "sc16": "sc16", "sc8": "sc8", "cu8": "sc8", "f32": "float"}
_PORT_TYPES |= {"float32": "float", "int32": "int", "int16": "short", "uint8": "byte"}
_PORT_TYPES |= {"complex64": "complex", "complex128": "fc64", "float64": "f64"}

_GENERAL = "General"
_TAB_OF_GROUP = {
    DisplaySettings: "Display",
    Looks: "Display",
    WaterfallRows: "Display",
    FirstMask: "Trigger",
    Rules: "Trigger",
    Capturing: "Capture",
    Placement: "Advanced",
    Buffering: "Advanced",
}
_TABS = {name: tab for group, tab in _TAB_OF_GROUP.items() for name in declarations(group)}
_TABS |= dict.fromkeys(("zoom_center", "zoom_span", "pfb_taps", "kaiser_beta"), "Resolution")
_TABS |= {"window_length": "Advanced", "vector_rate": "Display", "title": _GENERAL}
# Other settings show only in the dialog.
_ON_THE_CANVAS = {"samp_rate", "center_freq", "fft_size", "overlap", "vlen"}
_ON_THE_CANVAS |= {"max_peaks", "within_db", "floor_db", "spacing"}
_SHOWN_DEFAULTS = {"samp_rate": "samp_rate", "vlen": "1024", "disk_budget": "10 * 2**30"}
# Left empty, a text box gives "", which these take for None.
_TEXT = {"device", "title", "capture_dir", "format"}


@dataclass(frozen=True)
class Block:
    """What a block's constructor does not say. Its declared settings are added to this."""

    name: str
    label: str
    documentation: str
    inputs: Sequence[Entry] = ()
    outputs: Sequence[Entry] = ()
    first: Mapping[str, Entry] = field(default_factory=dict)
    """Arguments that are not declared settings, and come before those."""
    last: Mapping[str, Entry] = field(default_factory=dict)
    left_out: Sequence[str] = ()
    differences: Mapping[str, Entry] = field(default_factory=dict)
    """Where a setting's parameter is not as in other blocks."""
    asserts: Sequence[str] = ()
    callbacks: Sequence[str] = ()
    has_window: bool = False


def options(choices: Sequence[object]) -> Entry:
    entry: Entry = {"dtype": "enum", "options": [repr(each) for each in choices]}
    entry["option_labels"] = [str(each) for each in choices]
    if all(each in _PORT_TYPES for each in choices):
        entry["option_attributes"] = {"port": [_PORT_TYPES[str(each)] for each in choices]}
        entry["hide"] = "part"
    return entry


def _written(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else repr(value)


def _of_setting(name: str, declared: Setting) -> Entry:
    kinds = {"float": "real", "int": "int", "bool": "bool", "str": "enum"}
    entry: Entry = {"label": declared.label}
    if declared.limits.choices:
        entry |= options(declared.limits.choices)
    entry["dtype"] = kinds.get(declared.annotation, "raw")
    if name == "follow_tags":
        entry["dtype"] = "enum"
    if name == "qs":
        entry["options"] = list(declared.limits.choices)
        entry["option_labels"][0] = "Tuned"
    if name in _TEXT:
        entry |= {"dtype": "string", "default": ""}
    elif name in _SHOWN_DEFAULTS and declared.default is not None:
        entry["default"] = _SHOWN_DEFAULTS[name]
    entry["category"] = _TABS.get(name, _GENERAL)
    entry["hide"] = "none" if name in _ON_THE_CANVAS else "part"
    return entry


def _parameters(block: Block, declared: Mapping[str, Setting]) -> list[Entry]:
    arguments = inspect.signature(getattr(afterglow, block.name).__init__).parameters
    # The type of the input leads, as in stock blocks.
    names = sorted(
        declared, key=lambda name: (name != "input_type", name in declarations(DisplaySettings))
    )
    entries = {name: _of_setting(name, declared[name]) for name in names}
    parameters = []
    for name, entry in {**block.first, **entries, **block.last}.items():
        parameter = {"id": name, **entry, **block.differences.get(name, {})}
        if "default" not in parameter:
            parameter["default"] = _written(arguments[name].default)
        usual = {"category": _GENERAL, "hide": "none"}
        parameters.append(
            {key: value for key, value in parameter.items() if usual.get(key) != value}
        )
    return parameters


def _condition(name: str, declared: Setting) -> str:
    condition = declared.limits.condition.format(name)
    return f"{name} is None or {condition}" if declared.default is None else condition


def _explained(name: str, declared: Setting) -> str:
    text = f"{declared.label}: {declared.help}."
    if declared.unset and declared.default is not REQUIRED:
        text += f" {'Empty' if name in _TEXT else 'None'}: {declared.unset}."
    return text


def _templates(block: Block, names: list[str]) -> Entry:
    arguments = "".join(f"    {name}=${{{name}}},\n" for name in names)
    make = f"afterglow.{block.name}(\n{arguments})"
    if block.has_window:
        make = "<% win = 'self._%s_win' % id %>" + make
        make += "\n${win} = self.${id}.widget\n${gui_hint() % win}"
    templates: Entry = {"imports": "from gnuradio import afterglow", "make": make}
    setters = vars(getattr(afterglow, block.name))
    callbacks = [f"set_{name}(${{{name}}})" for name in names if f"set_{name}" in setters]
    if callbacks or block.callbacks:
        templates["callbacks"] = [*callbacks, *block.callbacks]
    return templates


def definition(block: Block) -> str:
    taken = settings_of(getattr(afterglow, block.name).__init__)
    declared = {name: each for name, each in taken.items() if name not in block.left_out}
    declared.pop("shape", None)  # It is for tests and benchmarks.
    if (
        "device" not in declared
        and "device" in inspect.signature(getattr(afterglow, block.name).__init__).parameters
    ):
        declared["device"] = declarations(Placement)["device"]
    parameters = _parameters(block, declared)
    names = [parameter["id"] for parameter in parameters]
    if block.has_window:
        parameters.append(
            {"id": "gui_hint", "label": "GUI Hint", "dtype": "gui_hint", "hide": "part"}
        )
    conditions = [
        _condition(name, each) for name, each in declared.items() if each.limits.condition
    ]
    explained = "\n".join(_explained(name, declared[name]) for name in names if name in declared)
    whole = {
        "id": f"afterglow_{block.name}",
        "label": f"Afterglow {block.label}",
        "category": "[Afterglow]",
        "flags": ["python"],
        "parameters": parameters,
        "inputs": list(block.inputs),
        "outputs": list(block.outputs),
        "asserts": [f"${{ {condition} }}" for condition in (*conditions, *block.asserts)],
        "templates": _templates(block, names),
        "documentation": f"{block.documentation}\n\n{explained}\n",
        "file_format": 1,
    }
    used = {key: value for key, value in whole.items() if value}
    text: str = yaml.dump(
        used, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=2**16
    )
    return f"# {NOTICE}\n{text}"


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as it is, a line for each assert, and no references."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> Any:
        are_expressions = any("${" in str(each) for each in sequence)
        return super().represent_sequence(tag, sequence, False if are_expressions else flow_style)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> Any:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
