"""What a log keeps, and who may see a stream from a browser."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import PathLike

from .declaring import REQUIRED, Group, borrowed, setting
from .effects import FIXED
from .limits import SWITCH, Limits, number, whole
from .viewing import Looks

USUAL_BUDGET = 2**31
USUAL_PORT = 8765
_HOST_NAME = re.compile(r"[\w.:-]+", re.ASCII)


def _check_path(name: str, value: Any) -> PathLike:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise SettingsError(f"{name} must be a path, not {value!r}")
    return value


def _check_host(name: str, value: Any) -> str:
    if not isinstance(value, str) or not _HOST_NAME.fullmatch(value):
        raise SettingsError(f"{name} must be an address or a host's name, not {value!r}")
    return value.lower()


def _or_empty(limits: Limits) -> Limits:
    """Companion gives "" for a box that is left empty."""
    return replace(limits, check=lambda name, v: None if v == "" else limits.check(name, v))


_PATH = Limits("PathLike", check=_check_path)
_HOST = Limits("str", check=_check_host)


@dataclass(frozen=True, kw_only=True)
class Logging(Group):
    path: PathLike = setting(
        REQUIRED, _PATH, "Log Folder", "The log's folder. A log that is there is continued"
    )
    disk_budget: float | None = setting(
        None,
        replace(number(2**22, 1e18), words="4 MiB or more"),
        "Disk Budget (bytes)",
        "The most that the folder may take, captures included",
        flag="BYTES",
        unset="what the log had before, or at first 2 GiB",
    )
    detect: bool = setting(
        True, SWITCH, "Log Signals", "Runs the detector, and logs its signals", flag="--no-signals"
    )
    save_captures: bool = setting(
        True,
        SWITCH,
        "Save Captures",
        "Saves the samples of each signal and event, in half of the budget",
        flag="--no-captures",
    )


@dataclass(frozen=True, kw_only=True)
class Serving(Group):
    host: str = setting(
        "127.0.0.1", _HOST, "Address", "Where it listens. Any but loopback needs a token"
    )
    port: int = setting(USUAL_PORT, whole(0, 65535), "Port", "With 0, any that is free")
    control: bool = setting(
        False,
        SWITCH,
        "Allow Control",
        "Viewers may retune, and change the analysis",
        flag="--control",
    )
    token_file: PathLike | None = setting(
        None,
        _or_empty(_PATH),
        "Token File",
        "Asks for the token in this file, which is made if it is missing",
        flag="FILE",
        unset="a new token where one is needed",
    )
    public_name: str | None = setting(
        None,
        _or_empty(_HOST),
        "Public Name",
        "The name by which browsers reach it, as through a proxy. It then needs a token",
        flag="NAME",
        unset="none",
    )
    max_clients: int = setting(
        32, whole(1, 200), "Most Viewers", "Further viewers are turned away", flag="N"
    )


@dataclass(frozen=True, kw_only=True)
class WebPage(Group):
    title: str = borrowed(Looks, "title", change=FIXED)
    colormap: str = borrowed(Looks, "colormap", change=FIXED)
    auto_range: bool = borrowed(
        Looks, "auto_range", help="Widens the histogram, if the first frames lie outside it"
    )
    log_path: PathLike | None = setting(
        None, _or_empty(_PATH), "Log Folder", "A log that the page also shows", unset="none"
    )
