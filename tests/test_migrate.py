"""afterglow migrate, on flowgraphs as GNU Radio 3.7, 3.8 and 3.10 saved them."""

import importlib
import json

import pytest

import companion

pytestmark = pytest.mark.debian_tools
QT, GLFW = "fosphor_qt_sink_c", "fosphor_glfw_sink_c"


def flowgraph(sink=QT, wintype="window.WIN_HANN", **more):
    settings = {"wintype": wintype, "freq_center": "tuned + 5", "freq_span": "samp_rate / 2"}
    settings |= {"comment": "Fenêtre à µs"} | ({"gui_hint": "1,0,1,2"} if sink == QT else {})
    blocks = {
        "samp_rate": ("variable", {"value": "2e6"}),
        "tuned": ("variable", {"value": "100e6"}),
        "source": ("blocks_null_source", {"type": "complex"}),
        "scope": (sink, settings),
        "clicks": ("blocks_message_debug", {}),
        **more,
    }
    wires = ["source 0 scope 0", "scope freq clicks print"]
    return companion.flowgraph("old", "qt_gui" if sink == QT else "no_gui", blocks, wires)


def as_yaml(graph):
    return importlib.import_module("yaml").dump(graph, allow_unicode=True)


def as_xml(graph):
    def element(tag, **children):
        inside = "".join(f"<{key}>{value}</{key}>" for key, value in children.items())
        return f"<{tag}>{inside}</{tag}>"

    def block(key, parameters):
        parameters = {"_enabled": "True", "_coordinate": "(8, 8)", **parameters}
        listed = (element("param", key=key, value=value) for key, value in parameters.items())
        return f"<block><key>{key}</key>{''.join(listed)}</block>"

    ends = ("source_block_id", "source_key", "sink_block_id", "sink_key")
    lines = ["<?xml version='1.0' encoding='utf-8'?>", "<?grc format='1' created='3.7.13'?>"]
    lines += ["<flow_graph>", block("options", graph["options"]["parameters"])]
    lines += [block(b["id"], {"id": b["name"], **b["parameters"]}) for b in graph["blocks"]]
    lines += [
        element("connection", **dict(zip(ends, each, strict=True))) for each in graph["connections"]
    ]
    return "\n".join([*lines, "</flow_graph>"])


@pytest.fixture
def migrate(cli, tmp_path):
    """Also opens the copy in Companion, if there is one."""

    def run(content, *flags):
        raw = content.encode() if isinstance(content, str) else content
        (original := tmp_path / "old.grc").write_bytes(raw)
        done = cli("migrate", original, *flags)
        assert original.read_bytes() == raw
        if done.status == 0:
            copy = flags[-1] if flags else tmp_path / "old_afterglow.grc"
            done.graph = companion.platform().make_flow_graph(str(copy))
            done.sink = done.graph.get_block("scope")
        return done

    return run


def values(block, *names):
    return [block.params[name].get_evaluated() for name in names]


@pytest.mark.parametrize("sink", [QT, GLFW])
@pytest.mark.parametrize(
    ("saved", "module"),
    [(as_xml, "firdes"), (as_yaml, "firdes"), (as_yaml, "window")],
    ids=["3.7", "3.8", "3.10"],
)
def test_the_copy_has_our_sink_wired_and_set_as_theirs(migrate, sink, saved, module):
    done = migrate(saved(flowgraph(sink, f"{module}.WIN_HANN")))
    assert (done.status, done.err) == (0, "") and "scope" in done.out
    assert done.sink.key == "afterglow_qt_sink" and companion.errors(done.graph) == []
    assert values(done.sink, "center_freq", "samp_rate", "window") == [100e6 + 5, 1e6, "hann"]
    assert values(done.sink, "own_window", "follow_tags") == [sink == GLFW, "False"]
    assert values(done.sink, "span_is_label") == [True]
    assert done.sink.params["gui_hint"].value == ("1,0,1,2" if sink == QT else "")
    assert done.sink.comment == "Fenêtre à µs"
    wires = {" ".join(each.export_data()) for each in done.graph.connections}
    assert wires == {"source 0 scope 0", "scope freq clicks print"}


@pytest.mark.parametrize(
    "constant",
    ["BLACKMAN_hARRIS", "HAMMING", "HANN", "BLACKMAN", "RECTANGULAR", "KAISER", "FLATTOP"],
)
def test_each_window_keeps_its_shape(migrate, constant):
    from gnuradio.fft import window

    from gr_afterglow import Settings

    done = migrate(as_yaml(flowgraph(wintype=f"window.WIN_{constant}")))
    ours = Settings(samp_rate=1, window=values(done.sink, "window")[0]).taps
    theirs = window.build(getattr(window, f"WIN_{constant}"), 1024, 6.76)
    assert ours / max(ours) == pytest.approx([each / max(theirs) for each in theirs], abs=0.01)


def test_what_is_not_carried_over_is_named(migrate):
    code = {"section": "main_after_start", "code": "self.scope.execute_ui_action(0)"}
    others = {"keys": ("snippet", code), "lap": ("overlap_cc", {}), "wx": ("fosphor_wx_sink_c", {})}
    done = migrate(as_yaml(flowgraph(wintype="window.WIN_BARTLETT", **others)))
    named = [line.split()[2].rstrip(":") for line in done.err.splitlines()]
    assert named == ["scope", "keys", "wx"] and "WIN_BARTLETT" in done.err
    assert values(done.sink, "window") == ["blackman-harris"]


def test_a_disabled_sink_stays_so_and_one_with_no_parameters_gets_the_defaults(migrate):
    graph = flowgraph()
    graph["blocks"][3]["states"]["state"], graph["blocks"][3]["parameters"] = "disabled", None
    done = migrate(as_yaml(graph))
    assert not done.sink.enabled and done.sink.params["samp_rate"].value == "samp_rate"


@pytest.mark.parametrize("saved", [as_xml, as_yaml])
def test_a_file_from_a_windows_editor_opens(migrate, saved):
    done = migrate(saved(flowgraph()).replace("\n", "\r\n").encode("utf-8-sig"))
    assert done.status == 0 and done.sink.comment == "Fenêtre à µs"


def test_no_file_is_replaced(migrate, tmp_path):
    text, chosen = as_yaml(flowgraph()), tmp_path / "chosen.grc"
    assert migrate(text, "--out", chosen).status == 0
    chosen.write_text("edited since")
    for out in (chosen, tmp_path / "old.grc"):
        done = migrate(text, "--out", out)
        assert done.status == 2 and "exists" in done.err
    assert chosen.read_text() == "edited since"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no list of blocks"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is not a flowgraph"),
        ("import fosphor\n", "no list of blocks"),
        ("blocks:\n- [\n", "line 3"),
        ("blocks: [id name]\n", "a block has no id"),
        (json.dumps({"blocks": [{"id": QT, "name": "a", "parameters": 3}]}), "parameters"),
        ("<flow_graph><block>", "is not a flowgraph"),
        ("<html></html>", "is not a flowgraph"),
        ("blocks: [{id: variable, name: a}]\n", "has no Qt or GLFW sink"),
    ],
)
def test_bad_input_is_refused_in_one_line(migrate, tmp_path, content, cause):
    done = migrate(content)
    assert done.status == 2 and cause in done.err and len(done.err.splitlines()) == 1
    assert "\\n" not in done.err and not done.err.rstrip().endswith(":")
    assert [path.name for path in tmp_path.iterdir()] == ["old.grc"]


def test_a_missing_file_is_refused(cli, tmp_path):
    done = cli("migrate", tmp_path / "absent.grc")
    assert done.status == 2 and "No such file" in done.err
