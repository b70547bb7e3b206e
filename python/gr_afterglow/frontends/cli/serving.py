"""`--serve`, of `afterglow monitor` and `afterglow view`."""

import argparse
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from gr_afterglow.core.settings.logs import USUAL_PORT, Serving
from gr_afterglow.frontends.web import new_server

from . import options as shared
from .commands import say

if TYPE_CHECKING:
    from gr_afterglow.frontends.web.server import Server

TOKEN_FILE = "token"


def _address(text: str) -> dict[str, object]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or text.startswith(":"):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not such as {USUAL_PORT} or 0.0.0.0:{USUAL_PORT}"
        )
    return {"port": int(port), **({"host": host.strip("[]")} if host else {})}


def add_serving(parser: argparse.ArgumentParser, title: str, *only: str) -> None:
    group = parser.add_argument_group(title)
    text = "serve the page; on loopback, unless HOST is given"
    group.add_argument("--serve", type=_address, metavar="[HOST:]PORT", help=text)
    shared.add_flags(group, Serving, *only)


@contextmanager
def server_of(options: argparse.Namespace) -> Iterator["Server | None"]:
    if not options.serve:
        shared.refuse_flags(options, "needs --serve", Serving)
        yield None
        return
    wanted = Serving(**options.serve, **shared.given(options, Serving))
    with closing(new_server(wanted, say)) as server:
        server.colormap = options.colormap or server.colormap
        yield server
