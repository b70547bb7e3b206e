"""afterglow migrate"""

import argparse
import importlib
import re
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import check_writable, decode_text, whole_file

from .commands import say

_QT_SINK, _GLFW_SINK = "fosphor_qt_sink_c", "fosphor_glfw_sink_c"
_RENAMED = {"freq_center": "center_freq", "freq_span": "samp_rate"}
# By what follows WIN_ in the name of GNU Radio's constant, whose module has changed over the years.
_WINDOWS = {
    "BLACKMAN_HARRIS": "blackman-harris",
    "HAMMING": "hamming",
    "HANN": "hann",
    "BLACKMAN": "blackman",
    "RECTANGULAR": "rectangular",
    "KAISER": "kaiser",
    "FLATTOP": "flat-top",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE.grc", help="a flowgraph with gr-fosphor's sinks")
    parser.add_argument("--out", metavar="OUT", help="the copy (default: FILE_afterglow.grc)")


def _of_companion(module: str) -> Any:
    try:
        return importlib.import_module(f"gnuradio.grc.{module}")
    except ImportError as error:
        raise InputError(f"this Python cannot load GNU Radio Companion ({error})") from error


def _check(flowgraph: object) -> None:
    if not isinstance(flowgraph, dict) or not isinstance(flowgraph.get("blocks"), list):
        raise ValueError("it has no list of blocks")
    for block in flowgraph["blocks"]:
        if not isinstance(block, dict) or not {"id", "name"} <= block.keys():
            raise ValueError("a block has no id or no name")
        if not isinstance(block.get("parameters") or {}, dict):
            raise ValueError(f"the parameters of {block['name']} are not names with values")


def _load(path: Path) -> Any:
    """With Companion's own readers, so GNU Radio 3.7's XML opens too."""
    yaml, converter = _of_companion("core.io.yaml"), _of_companion("converter.flow_graph")
    try:
        raw = path.read_bytes()
        is_xml = decode_text(raw, "replace").lstrip().startswith("<")
        flowgraph = converter.from_xml(str(path)) if is_xml else yaml.safe_load(raw)
        _check(flowgraph)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except Exception as error:
        # The parsers raise many kinds, and one with no text for XML that has no options.
        reason = " ".join(str(error).split()) or "it has no Options block"
        raise InputError(f"{path} is not a flowgraph of Companion's: {reason}") from error
    return flowgraph


def _swap(block: dict[str, Any]) -> None:
    given = block.get("parameters") or {}
    parameters = {_RENAMED.get(key, key): value for key, value in given.items()}
    constant = str(parameters.pop("wintype", "WIN_BLACKMAN_HARRIS"))
    window = _WINDOWS.get(constant.upper().rpartition("WIN_")[2])
    if window is None:
        say(f"warning: {block['name']}: the window {constant} is unknown; it gets the default")
    else:
        parameters["window"] = repr(window)
    if str(parameters.get("samp_rate")).strip() in ("0", "0.0"):
        say(f"warning: {block['name']}: a span of 0 cannot label an axis; it gets 1")
        parameters["samp_rate"] = "1"
    # gr-fosphor ignores tags, and its span need not be the stream's rate.
    parameters |= {
        "follow_tags": "False",
        "span_is_label": "True",
        "own_window": str(block["id"] == _GLFW_SINK),
    }
    block.update(id="afterglow_qt_sink", parameters=parameters)


def run(options: argparse.Namespace) -> int:
    path = Path(options.file)
    flowgraph = _load(path)
    out = Path(options.out or path.with_name(f"{path.stem}_afterglow.grc"))
    if out.exists():
        raise InputError(f"cannot write {out}: it exists; remove it, or give --out")
    check_writable(out)
    sinks = [block for block in flowgraph["blocks"] if block["id"] in (_QT_SINK, _GLFW_SINK)]
    if not sinks:
        raise InputError(f"{path} has no Qt or GLFW sink of gr-fosphor's")
    for block in sinks:
        _swap(block)
    names = [str(block["name"]) for block in sinks]
    # Python code may import gr-fosphor, or call a method of its sink.
    mention = "|".join(["fosphor", *(rf"\.{re.escape(name)}\b" for name in names)])
    for block in flowgraph["blocks"]:
        if block not in sinks and re.search(mention, f"{block['id']} {block.get('parameters')}"):
            say(f"warning: {block['name']} mentions gr-fosphor or its sink, and is left as it is")
    with whole_file(out) as file:
        file.write(_of_companion("core.io.yaml").dump(flowgraph, sort_keys=False).encode())
    print(f"wrote {out}, with {', '.join(names)} swapped")
    return 0
