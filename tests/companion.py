"""GNU Radio Companion's own core, with this checkout's blocks."""

import functools
import os
import tempfile
from unittest import mock

from support import ROOT


@functools.cache
def platform():
    from gnuradio import gr
    from gnuradio.grc.core import Constants
    from gnuradio.grc.core.platform import Platform

    # It keeps a cache and a folder in the user's home.
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, GRC_HIER_PATH=home),
        mock.patch.object(Constants, "CACHE_FILE", f"{home}/cache.json"),
    ):
        made = Platform(version=gr.version(), prefs=gr.prefs())
        # The last definition of an id wins, so no installed block stands in for ours.
        made.build_library([*made.config.block_paths, str(ROOT / "grc")])
    return made


def placed(block_id, **parameters):
    """A block on a new canvas, where `samp_rate` is 1e6. Parameters are as they would be typed."""
    graph = platform().make_flow_graph()
    graph.import_data(
        flowgraph(
            "canvas",
            "qt_gui",
            {"samp_rate": ("variable", {"value": "1e6"}), "block": (block_id, parameters)},
        )
    )
    return graph.get_block("block")


def errors(element):
    """What Companion would show in red, of a block or a whole flowgraph."""
    element.rewrite()
    element.validate()
    return [text for _, text in element.iter_error_messages()]


def flowgraph(name, generate_options, blocks, connections=(), **options):
    """What a .grc file holds. `blocks` has the id and the parameters of each name."""
    states = {"coordinate": [8, 8], "rotation": 0, "state": "enabled"}
    options = {"id": name, "title": name, "generate_options": generate_options, **options}
    return {
        "options": {"parameters": options, "states": dict(states)},
        "blocks": [
            {"name": key, "id": block_id, "parameters": parameters, "states": dict(states)}
            for key, (block_id, parameters) in blocks.items()
        ],
        "connections": [each.split() for each in connections],
        "metadata": {"file_format": 1},
    }
