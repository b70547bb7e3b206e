"""The page: one more viewer of a hub, and of a log. docs/web.md has its protocol."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from gr_afterglow.core import versions
from gr_afterglow.core.errors import AfterglowError
from gr_afterglow.core.settings.logs import Serving

if TYPE_CHECKING:
    from .server import Server


def new_server(wanted: Serving, say: Callable[[str], None]) -> "Server":
    try:
        import aiohttp
    except ImportError:
        raise AfterglowError(
            "serving the page needs aiohttp: install python3-aiohttp, or the extra `web`"
        ) from None
    versions.require("aiohttp", aiohttp.__version__)
    from .server import Server

    return Server(wanted, say)
