"""A block's definition for GNU Radio Companion."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml
from gnuradio import afterglow

from gr_afterglow.core.samples import SAMPLE_TYPES
from gr_afterglow.core.settings.analysis import FFT_SIZES
from gr_afterglow.core.settings.declaring import REQUIRED, Setting, declarations
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.core.settings.placement import Buffering, Placement
from gr_afterglow.core.settings.signatures import settings_of
from gr_afterglow.core.settings.trigger import Capturing, FirstMask, Rules
from gr_afterglow.core.settings.viewing import Looks, Replaying, WaterfallRows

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
    Replaying: "Display",
    FirstMask: "Trigger",
    Rules: "Trigger",
    Capturing: "Capture",
    Placement: "Advanced",
    Buffering: "Advanced",
}
_TABS = {name: tab for group, tab in _TAB_OF_GROUP.items() for name in declarations(group)}
_NAMES_IN_TAB = {
    _GENERAL: "title",
    "Spectrum": "window window_length overlap kaiser_beta pfb_taps one_sided zoom_center zoom_span",
    "Levels": "unit offset_db calibration ref_level range_db auto_range",
    "Stream": "follow_tags settle drop span_is_label",
    "Display": "vector_rate",
}
_TABS |= {name: tab for tab, names in _NAMES_IN_TAB.items() for name in names.split()}
# Companion puts tabs in the order in which their first parameters come.
_TAB_ORDER = [_GENERAL, "Outputs", "Spectrum", "Levels", "Display", "Trigger", "Capture"]
_TAB_ORDER += ["Signals", "Access", "Overrides", "Stream", "Advanced"]
# Other settings show only in the dialog.
_ON_THE_CANVAS = {"samp_rate", "center_freq", "fft_size", "overlap", "vlen"}
_ON_THE_CANVAS |= {"max_peaks", "within_db", "floor_db", "spacing"}
_SHOWN_DEFAULTS = {"samp_rate": "samp_rate", "vlen": "1024", "disk_budget": "10 * 2**30"}
# Left empty, a text box gives "", which these take for None.
_TEXT = {"device", "title", "capture_dir", "format", "band_plan", "csv"}
_TEXT |= {"token_file", "public_name", "log_path"}
_CHOOSERS = {"capture_dir": "dir_select", "band_plan": "file_open", "csv": "file_save"}
_CHOOSERS |= {"token_file": "file_save", "log_path": "dir_select"}
# A list to pick from, in a box that still takes any value or variable.
_SUGGESTED: dict[str, Sequence[object]] = {
    "fft_size": FFT_SIZES,
    "overlap": (0, 0.5, 0.75, 0.9),
    "format": ("", *SAMPLE_TYPES),
}
# These get a second parameter, with a file chooser.
_FILES = {
    "mask_db": ("mask_file", "Mask File"),
    "calibration": ("calibration_file", "Calibration File"),
}
# These may be typed without their brackets.
_TUPLES = {"box", "roi", "shape_in", "shape_out", "ignore", "mask_db", "calibration"}
# Companion has no tick box. Unlike an enum, this also takes a variable.
YES_OR_NO: Entry = {"dtype": "bool", "options": ["True", "False"], "option_labels": ["Yes", "No"]}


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
    values: Mapping[str, str] = field(default_factory=dict)
    """Templates for arguments that are not just their own parameter."""
    asserts: Sequence[str] = ()
    callbacks: Sequence[str] = ()
    has_window: bool = False
    can_set_the_pace: bool = False
    """Without such a block, Companion tells its user to add a throttle."""
    choices: Mapping[str, Entry] = field(default_factory=dict)
    """The port of each name that `outputs` can hold. Each gets a parameter of its own."""
    suffix: str = ""
    """Of its id, if the block has two definitions."""
    category: str = "[Afterglow]"

    @property
    def id(self) -> str:
        return f"afterglow_{self.name}{self.suffix}"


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
    if entry["dtype"] == "bool":
        entry |= YES_OR_NO
    if name == "follow_tags":
        entry["dtype"] = "enum"
    if name == "qs":
        entry["option_labels"][0] = "Tuned"
    if name in _SUGGESTED:
        entry["options"] = [str(each) for each in _SUGGESTED[name]]
    if name in _TEXT:
        entry |= {"dtype": _CHOOSERS.get(name, "string"), "default": ""}
    elif name in _SHOWN_DEFAULTS and declared.default is not None:
        entry["default"] = _SHOWN_DEFAULTS[name]
    entry["category"] = _TABS.get(name, _GENERAL)
    entry["hide"] = "none" if name in _ON_THE_CANVAS else "part"
    if name == "kaiser_beta":
        entry["hide"] = "${ 'part' if str(window) == 'kaiser' else 'all' }"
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
        parameters.append(parameter)
        if name in _FILES:
            chooser = dict(zip(("id", "label"), _FILES[name], strict=True))
            parameters.append(
                parameter | chooser | {"dtype": "file_open", "default": "", "hide": "part"}
            )
    for name in block.choices:
        parameters.append(
            {"id": f"output_{name}", "label": name, **YES_OR_NO, "hide": "part"}
            | {"category": "Outputs", "default": str(name in arguments["outputs"].default)}
        )
    if block.has_window:
        parameters.append(
            {"id": "gui_hint", "label": "GUI Hint", "dtype": "gui_hint", "hide": "part"}
        )
    parameters.sort(key=lambda each: _TAB_ORDER.index(each.get("category", _GENERAL)))
    usual = {"category": _GENERAL, "hide": "none"}
    return [{key: v for key, v in each.items() if usual.get(key) != v} for each in parameters]


def _condition(name: str, declared: Setting) -> str:
    condition = declared.limits.condition.format(name)
    return f"{name} is None or {condition}" if declared.default is None else condition


def _explained(name: str, declared: Setting) -> str:
    text = f"{declared.label}: {declared.help}."
    if declared.unset and declared.default is not REQUIRED:
        text += f" {'Empty' if name in _TEXT else 'None or empty'}: {declared.unset}."
    return text


def _value(parameter: Entry) -> str:
    """How a template writes it. A box that is left empty stands for None."""
    name = parameter["id"]
    text = f"{name} or None" if parameter["dtype"] == "raw" else name
    if name in _FILES:
        text = "{0} if {0}() else {1}".format(_FILES[name][0], text)
    if name == "own_window":  # A No GUI flowgraph has no window to put it in.
        return "${own_window} or not isinstance(self, Qt.QWidget)"
    return f"(${{{text}}})" if name in _TUPLES else f"${{{text}}}"


_PLACE_THE_WINDOW = """
${win} = self.${id}.widget
% if not own_window()SHOWN:
if isinstance(self, Qt.QWidget):
    ${(gui_hint() % win).strip().replace('\\n', '\\n    ')}
% endif"""


def _templates(block: Block, parameters: list[Entry]) -> Entry:
    made = getattr(afterglow, block.name)
    taken = inspect.signature(made.__init__).parameters
    values = {each["id"]: _value(each) for each in parameters if each["id"] in taken}
    values |= block.values
    if block.choices:
        pairs = ", ".join(f"({name!r}, output_{name})" for name in block.choices)
        values["outputs"] = f"${{tuple(name for name, wanted in ({pairs}) if wanted())}}"
    arguments = "".join(f"    {name}={value},\n" for name, value in values.items())
    imports, make = "from gnuradio import afterglow", f"afterglow.{block.name}(\n{arguments})"
    if block.has_window:
        imports = f"from PyQt5 import Qt\n{imports}"
        make = "<% win = 'self._%s_win' % id %>" + make
        make += _PLACE_THE_WINDOW.replace("SHOWN", " and show()" * ("show" in taken))
    templates: Entry = {"imports": imports, "make": make}
    setters = {name: "set_mask" if name == "mask_db" else f"set_{name}" for name in values}
    callbacks = [f"{call}({values[name]})" for name, call in setters.items() if hasattr(made, call)]
    if callbacks or block.callbacks:
        templates["callbacks"] = [*callbacks, *block.callbacks]
    return templates


def _named_ports(block: Block) -> list[Entry]:
    return [
        {"id": name, **port, "hide": f"${{ not output_{name} }}"}
        for name, port in block.choices.items()
    ]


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
    conditions = [
        _condition(name, each) for name, each in declared.items() if each.limits.condition
    ]
    explained = "\n".join(_explained(name, declared[name]) for name in names if name in declared)
    whole = {
        "id": block.id,
        "label": f"Afterglow {block.label}",
        "category": block.category,
        "flags": ["python", "throttle"] if block.can_set_the_pace else ["python"],
        "parameters": parameters,
        "inputs": list(block.inputs),
        "outputs": [*block.outputs, *_named_ports(block)],
        "asserts": [f"${{ {condition} }}" for condition in (*conditions, *block.asserts)],
        "templates": _templates(block, parameters),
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
