"""For each block: its ports, its text in Companion, and its arguments that are not settings."""

from collections.abc import Mapping
from dataclasses import replace

from gr_afterglow.core.samples import SAMPLE_TYPES
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.display import MAX_CELLS, DisplaySettings
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.engine.stages.convert import PAD_PRECISIONS
from gr_afterglow.live.frame_hub import SENT_TRACES
from gr_afterglow.opencl.ops.minmax import ELEMENTS
from gr_afterglow.results.statistics import FRAME_OUTPUTS, IMAGE_OUTPUTS

from .grc import YES_OR_NO, Block, Entry, options


def _stream(dtype: str, vlen: str = "") -> Entry:
    return {"domain": "stream", "dtype": dtype} | ({"vlen": f"${{ {vlen} }}"} if vlen else {})


def _message(name: str) -> Entry:
    return {"domain": "message", "id": name, "optional": True}


def _frame_ports(bins: str, levels: str = "levels") -> dict[str, Entry]:
    return {
        name: _stream("float", f"{bins} * {levels}" if name in IMAGE_OUTPUTS else bins)
        for name in FRAME_OUTPUTS
    }


def _numbered_port(index: int, choices: Mapping[str, Entry]) -> Entry:
    """Its type and length are those of whatever `outputs` names at that place."""
    port = {"domain": "stream", "hide": f"${{ len(outputs) <= {index} }}"}
    for key, usual in (("dtype", "'float'"), ("vlen", "1")):
        given = {name: each[key] for name, each in choices.items() if key in each}
        codes = {name: v[3:-2] if v.startswith("${") else repr(v) for name, v in given.items()}
        table = ", ".join(f"{name!r}: {code}" for name, code in codes.items())
        port[key] = f"${{ {{{table}}}.get(''.join(outputs[{index}:{index + 1}]), {usual}) }}"
    return port


def _both_definitions(block: Block, needs_an_output: bool = False) -> tuple[Block, Block]:
    """With ports by name, and as in flowgraphs that list their outputs and connect by number.

    One definition cannot serve both: a port's label is fixed, and a hidden port keeps its number.
    """
    names = tuple(block.choices)
    any_chosen = " or ".join(f"output_{name}" for name in names)
    listed = f"not isinstance(outputs, str) and set(outputs) <= set({names})"
    named = replace(
        block, suffix="_named", asserts=[*block.asserts, *[any_chosen] * needs_an_output]
    )
    return named, replace(
        block,
        label=f"{block.label} (numbered ports)",
        documentation=f"{block.documentation}\n\nOutputs names the ports, in order.",
        outputs=[_numbered_port(index, block.choices) for index in range(len(names))],
        last={"outputs": {"label": "Outputs", "dtype": "raw"}},
        asserts=[*block.asserts, listed, *["len(outputs) > 0"] * needs_an_output],
        choices={},
        # With no category or in a folder, a search would put it first, where Enter picks it.
        category="[Afterglow (older flowgraphs)]",
    )


_VLEN = {"vlen": {"label": "Vector Length", "dtype": "int", "default": "1024"}}
_IQ = (_stream("${ input_type.port }"), _message("freq"))
_BINS = "(fft_size // 2 if one_sided and zoom_span is None else fft_size)"
_LEVELS = f"min(levels, {MAX_CELLS} // {_BINS})"
_WINDOW_FITS = "window_length is None or window_length <= fft_size"
_OF_IQ = (_WINDOW_FITS, "not one_sided or input_type.port == 'float'")
_BOX_IS_WHOLE = "box is None or len(box) == 4"
_CRITERIA = "(mask_db is not None or mask_file != '') + (learn > 0) + (box is not None)"
_OTHER_CRITERIA = "(mask_file != '') + (learn > 0) + (box is not None)"
# The trigger's Mask has a default, which nobody should have to clear.
_MASK_THAT_GIVES_WAY = (
    "(${mask_file if mask_file() else "
    "None if mask_db() is not None and (learn() or box()) else mask_db or None})"
)
_OF_SIGNALS = ("detect", "snr_db", "merge_time", "merge_hz", "ignore")
_OF_ACCESS = ("control", "token_file", "public_name", "max_clients")
_IN_FRONT: Entry = {"category": "General"}
_OVERRIDE: Entry = {"category": "Overrides", "hide": "part"}

_NO_CU8 = "GRC has no cu8 port type, so a cu8 input shows as sc8."
_ABOUT_IQ = (
    f'{_NO_CU8} Tags rx_freq, rx_rate and rx_time are followed, and so is ("freq", Hz) on the '
    "port freq. Behind a radio and a filter that decimates or translates, its tags are stale: give "
    "the true rate and centre, and set Follow Tags to False."
)
_TRACES = ", ".join(name for name in FRAME_OUTPUTS if name not in (*IMAGE_OUTPUTS, "kurtosis"))
_ABOUT_FRAMES = (
    "Each output gives one vector a frame.\n"
    f"{_TRACES}: a level in dB for each bin.\n"
    "kurtosis: a ratio for each bin, 1 for noise.\n"
    f"{', '.join(IMAGE_OUTPUTS)}: Levels rows of bins, the weakest row first."
)

BLOCKS = (
    *_both_definitions(
        Block(
            "analyzer",
            "Analyzer",
            "Puts every sample through an FFT into a persistence histogram. A full-scale tone "
            f"reads 0 dBFS.\n\n{_ABOUT_FRAMES}\n\n{_ABOUT_IQ}",
            inputs=_IQ,
            choices=_frame_ports(_BINS, _LEVELS),
            asserts=_OF_IQ,
        ),
    ),
    Block(
        "qt_sink",
        "Qt Spectrum/Waterfall (like fosphor)",  # Companion searches only ids and labels.
        "The live window: persistence and traces above a waterfall. Press ? in it for the keys. "
        "In a No GUI flowgraph it opens a window of its own.\n\n"
        'A double click publishes ("freq", Hz). It holds up its source and loses nothing, unless '
        "Drop When Behind is set. The Trigger and Capture tabs are as in Afterglow Trigger.\n\n"
        f"{_ABOUT_IQ}",
        inputs=_IQ,
        outputs=(_message("freq"), _message("event")),
        asserts=(f"{_CRITERIA} <= 1", _BOX_IS_WHOLE, *_OF_IQ),
        has_window=True,
    ),
    Block(
        "trigger",
        "Trigger",
        "Tests every spectrum, publishes each event, and with a Capture Folder saves its samples "
        "as SigMF.\n\nA Mask File, Learn For or a Density Box replaces Mask; give at most one of "
        "those. A box is freq_low, freq_high, level_low, level_high."
        f"\n\n{_ABOUT_IQ}",
        inputs=_IQ,
        outputs=(_message("event"),),
        left_out=[name for name in declarations(DisplaySettings) if name != "spectra_per_frame"]
        + ["qs"],
        differences={
            "mask_db": _IN_FRONT
            | {"default": "-40", "hide": f"${{ 'all' if {_OTHER_CRITERIA} else 'none' }}"},
            "learn": _IN_FRONT | {"hide": "${ 'none' if learn else 'part' }"},
            "margin_db": _IN_FRONT | {"hide": "${ 'none' if learn else 'part' }"},
            "spectra_per_frame": {"category": "Trigger"},
        },
        values={"mask_db": _MASK_THAT_GIVES_WAY},
        asserts=(f"{_OTHER_CRITERIA} <= 1", f"{_CRITERIA} >= 1", _BOX_IS_WHOLE, *_OF_IQ),
    ),
    Block(
        "detector",
        "Signal Detector",
        "Finds every signal in time and frequency, with no mask. The port signal gives a "
        "dictionary for each, and burst a PDU of its own samples, moved to 0 Hz.\n\nFor a "
        "demodulator, set Burst Rate and connect PDU to Tagged Stream, with a Min Output Buffer "
        "that holds the longest burst. For on-off keying, set "
        f"Merge Time to the longest gap within a packet.\n\n{_ABOUT_IQ}",
        inputs=_IQ,
        outputs=(_message("signal"), _message("burst")),
        differences={
            "fft_size": {"options": [str(2**bits) for bits in range(6, 17)]},
            "overlap": {"options": ["0", "0.5", "0.75"]},
        },
        asserts=(
            *_OF_IQ,
            "fft_size <= 65536",
            "overlap <= 0.75",
            "extract_rate is None or extract_rate <= samp_rate",
        ),
    ),
    Block(
        "sweep",
        "Sweep",
        "Steers a source across a span wider than its band, and stitches one panorama with no DC "
        "spike. Wire cmd to the source's command port. For a source without one, give Tune "
        "Function, such as: lambda hz: self.osmosdr_source_0.set_center_freq(hz)\n\n"
        "In the window, a double click stops there and goes real-time, and Escape returns. "
        f"The port spectrum gives each sweep's max and mean.\n\n{_NO_CU8}",
        inputs=_IQ[:1],
        outputs=tuple(map(_message, ("cmd", "spectrum", "event", "signal"))),
        last={"tune": {"label": "Tune Function", "dtype": "raw", "hide": "part"}},
        differences={
            "input_type": options([name for name in SAMPLE_TYPES if name != "f32"]),
            "freq_low": {"default": "88e6", "hide": "none"},
            "freq_high": {"default": "108e6", "hide": "none"},
            "fft_size": {"options": [str(2**bits) for bits in range(6, 17)]},
            "overlap": {"hide": "part"},
            "settle": _IN_FRONT,
            "show": {"default": "True"},
            **{name: {"category": "Outputs"} for name in ("count", "csv", "csv_trace")},
            **{name: {"category": "Stream"} for name in ("command", "channel")},
            **{name: {"category": "Signals"} for name in _OF_SIGNALS},
        },
        asserts=(_WINDOW_FITS, "freq_low < freq_high", "fft_size <= 65536"),
        has_window=True,
    ),
    Block(
        "spectrum_log",
        "Spectrum Log",
        "Keeps days of spectra, the detector's signals, events with their captures, and gaps in a "
        "folder, within a disk budget. A restart continues it. Read it with `afterglow view "
        "FOLDER`, or give the folder to Afterglow Web Sink.\n\nThe Trigger tab arms a mask, whose "
        f"events are logged too.\n\n{_ABOUT_IQ}",
        inputs=_IQ,
        outputs=(_message("event"),),
        differences={
            "path": {"dtype": "dir_select", "default": "afterglow-log", "hide": "none"},
            "disk_budget": _IN_FRONT,
            **{name: {"category": "Signals"} for name in _OF_SIGNALS},
            "save_captures": {"category": "Capture"},
        },
        asserts=(
            f"{_CRITERIA} <= 1",
            _BOX_IS_WHOLE,
            *_OF_IQ,
            "not detect or (fft_size <= 65536 and overlap <= 0.75)",
        ),
    ),
    Block(
        "web_sink",
        "Web Sink (browser)",
        "Shows persistence, traces and a waterfall in any browser, and needs no Qt. It prints its "
        "address when the flowgraph starts. On any address but loopback, that has a token.\n\n"
        "Give it the folder of an Afterglow Spectrum Log, and the page also shows the past. With "
        f"Allow Control, wire freq to the source's command port.\n\n{_ABOUT_IQ}",
        inputs=_IQ,
        outputs=(_message("freq"),),
        differences={
            "host": {"dtype": "string", "default": "127.0.0.1", "hide": "none"},
            "port": {"hide": "none"},
            **{name: {"category": "Access"} for name in _OF_ACCESS},
        },
        asserts=_OF_IQ,
    ),
    Block(
        "recording_source",
        "Recording Source",
        "Plays a recording of any kind, with rx_rate, rx_freq and rx_time tags. With Real "
        "Time it needs no throttle. The File demo: is a scene that is built in.\n\n"
        "Output Type is the recording's own, which is fastest, or cf32, to which any "
        "converts. The Overrides replace what the file or its name says; None and empty leave it.",
        outputs=(_stream("${ output_type.port }"),),
        first={
            "path": {"label": "File", "dtype": "file_open", "default": ""},
            "output_type": {"label": "Output Type", "default": "'cf32'"}
            | options(list(SAMPLE_TYPES)),
            "repeat": {"label": "Repeat", **YES_OR_NO},
            "real_time": {"label": "Real Time", **YES_OR_NO},
        },
        differences=dict.fromkeys(declarations(Overrides), _OVERRIDE),
        can_set_the_pace=True,
    ),
    Block(
        "frame_sink",
        "Frame Sink",
        "The live window, for frames that an Afterglow Analyzer made elsewhere. Give it that "
        f"analyzer's settings.\n\nEach input vector is one frame: {', '.join(SENT_TRACES)} and "
        "persistence, end to end.",
        inputs=(_stream("float", f"({len(SENT_TRACES)} + {_LEVELS}) * {_BINS}"),),
        outputs=(_message("freq"),),
        left_out=("settle", "live_time", "hold_decay", "auto_range", "show_signals"),
        asserts=_OF_IQ,
        has_window=True,
    ),
    Block(
        "power_spectrum",
        "Power Spectrum",
        "Every spectrum of a stream, calibrated, in dB, ascending in frequency. A spectrum that "
        f"holds NaN or Inf comes out as NaN.\n\n{_ABOUT_IQ}",
        inputs=_IQ,
        outputs=(_stream("float", _BINS),),
        asserts=_OF_IQ,
    ),
    Block(
        "downconvert",
        "Downconvert",
        "Moves Offset to 0 Hz, filters and decimates. The middle 80% of the output's band is flat, "
        "and aliases are 100 dB down. The tags rx_rate, rx_freq and rx_time are corrected.\n\n"
        f"{_NO_CU8}",
        inputs=(_stream("${ input_type.port }"),),
        outputs=(_stream("complex"),),
        differences={
            "offset_hz": {"default": "0", "hide": "none"},
            "decimation": {"default": "10", "hide": "none"},
            "follow_tags": _IN_FRONT,
        },
        asserts=("abs(offset_hz) <= samp_rate / 2",),
    ),
    *_both_definitions(
        Block(
            "histogram",
            "Histogram",
            "The analyzer's statistics of any vectors of dB levels, also from stock blocks.\n\n"
            f"{_ABOUT_FRAMES}",
            inputs=(_stream("float", "vlen"),),
            choices=_frame_ports("vlen"),
            differences={
                "spectra_per_frame": _IN_FRONT | {"dtype": "int", "default": "64", "hide": "none"}
            },
        ),
    ),
    Block(
        "peaks",
        "Peaks",
        "Lists the strongest local maxima of each vector of dB levels, as a dictionary: item, and "
        "the vectors bin, freq_hz and db, strongest first.\n\nWindow and Window Length are those "
        "that made the spectra. They place a tone between bins.",
        inputs=(_stream("float", "vlen"),),
        outputs=(_message("peaks"),),
        asserts=("window_length is None or window_length <= vlen",),
    ),
    *_both_definitions(
        Block(
            "minmax",
            "Min/Max",
            "The least and greatest element of each vector, and the first index of each. NaN is "
            "ignored.\n\nWith Columns, a vector is a matrix; Region is row, col, rows, cols.",
            inputs=(_stream("${ dtype.port }", "vlen"),),
            choices={
                **dict.fromkeys(("min", "max"), _stream("${ dtype.port }")),
                **dict.fromkeys(("argmin", "argmax"), _stream("int")),
            },
            first={
                "dtype": {"label": "Type"} | options(list(ELEMENTS)),
                **_VLEN,
                "cols": {"label": "Columns", "dtype": "raw", "hide": "part"},
                "roi": {"label": "Region", "dtype": "raw", "hide": "part"},
            },
            asserts=(
                "vlen >= 1",
                "cols is None or vlen % cols == 0",
                "roi is None or len(roi) == 4",
            ),
        ),
        needs_an_output=True,
    ),
    Block(
        "quantize",
        "Quantize",
        "Floats to bytes: Low becomes 0 and High 255. Use linear for levels in dB, and log, with a "
        "Low above 0, for density.",
        inputs=(_stream("float", "vlen"),),
        outputs=(_stream("byte", "vlen"),),
        first={
            **_VLEN,
            "low": {"label": "Low", "dtype": "real"},
            "high": {"label": "High", "dtype": "real"},
            "scale": {"label": "Scale"} | options(("linear", "log")),
        },
        asserts=("vlen >= 1", "high > low"),
        callbacks=("set_range(${low}, ${high})",),
    ),
    *_both_definitions(
        Block(
            "equalize",
            "Equalize",
            "Equalises the histogram of each byte vector. Nearest is bit-exact with OpenCV's "
            "equalizeHist. Afterglow Quantize makes bytes from levels or density.\n\n"
            "The outputs are the image, its lut (256 bytes) and its histogram (256 ints).",
            inputs=(_stream("byte", "vlen"),),
            choices={
                "image": _stream("byte", "vlen"),
                "lut": _stream("byte", "256"),
                "histogram": _stream("int", "256"),
            },
            first={
                **_VLEN,
                "rounding": {"label": "Rounding"} | options(("nearest", "truncate")),
            },
            asserts=("vlen >= 1",),
        ),
        needs_an_output=True,
    ),
    Block(
        "unpack",
        "Unpack",
        "Packed integer samples to complex floats at full scale 1. The 8-bit types also widen to "
        f"sc16, unscaled: cu8 less 128.\n\n{_NO_CU8}",
        inputs=(_stream("${ input_type.port }"),),
        outputs=(_stream("${ output_type.port }"),),
        first={
            "input_type": {"label": "Input Type", "default": "'sc16'"}
            | options(("sc16", "sc8", "cu8")),
            "output_type": {"label": "Output Type"} | options(("cf32", "sc16")),
        },
        asserts=("not (input_type.port == 'sc16' and output_type.port == 'sc16')",),
    ),
    Block(
        "pad",
        "Pad",
        "Zero-pads matrices after the data. Shapes are (rows, cols), and a vector holds a matrix "
        "row by row.",
        inputs=(_stream("${ dtype.port }", "shape_in[0] * shape_in[1]"),),
        outputs=(_stream("${ dtype.port }", "shape_out[0] * shape_out[1]"),),
        first={
            "dtype": {"label": "Type"} | options(list(PAD_PRECISIONS)),
            "shape_in": {"label": "Shape In", "dtype": "raw", "default": "(1, 1000)"},
            "shape_out": {"label": "Shape Out", "dtype": "raw", "default": "(1, 1024)"},
        },
        asserts=(
            "len(shape_in) == len(shape_out) == 2",
            "1 <= shape_in[0] <= shape_out[0] and 1 <= shape_in[1] <= shape_out[1]",
        ),
    ),
)
