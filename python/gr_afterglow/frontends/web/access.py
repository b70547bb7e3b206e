"""Who may be served: the token, and the checks of Host and Origin."""

import hmac
import ipaddress
import os
import re
import secrets
import socket
from pathlib import Path

from aiohttp import web

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import AROUND_THE_TEXT, PathLike, decode_text
from gr_afterglow.core.settings.logs import Serving

_TOKEN = re.compile(r"[\w.~-]{16,256}", re.ASCII)
_HOST = re.compile(r"(?:\[(?P<v6>[\da-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?", re.ASCII)
_OF_A_PROXY = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_COOKIE_SECONDS = 30 * 86400


def _address_in(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _token_in(path: PathLike) -> str:
    """A new file is readable by its owner alone."""
    file = Path(path).expanduser()
    try:
        if not file.exists():
            with open(file, "x", opener=lambda name, how: os.open(name, how, 0o600)) as new:
                print(secrets.token_urlsafe(24), file=new)
        token = decode_text(file.read_bytes(), "replace").strip(AROUND_THE_TEXT).strip()
    except OSError as error:
        raise InputError(f"cannot use the token file {path}: {error.strerror}") from error
    if not _TOKEN.fullmatch(token):
        raise InputError(
            f"{path} must hold one token: 16 to 256 letters, digits or any of . _ ~ -. "
            "Delete it, and a new one is made"
        )
    return token


def needs_token(wanted: Serving, address: str) -> bool:
    """`address` is the one that is listened on."""
    is_local = ipaddress.ip_address(address).is_loopback
    return not is_local or bool(wanted.public_name or wanted.token_file)


class Access:
    def __init__(self, wanted: Serving, address: str, port: int, usual_file: Path | None) -> None:
        """`usual_file` keeps a token that is needed, so that links outlast a restart."""
        self.token: str | None = None
        if needs_token(wanted, address):
            file = wanted.token_file or usual_file
            self.token = _token_in(file) if file else secrets.token_urlsafe(24)
        own = socket.gethostname().lower()
        self._names = {"localhost", wanted.host, wanted.public_name}
        self._names |= {own, f"{own}.local"} if self.token else set()
        self._cookie = f"afterglow-{port}"  # A browser shares cookies between a host's ports.
        name = own if ipaddress.ip_address(address).is_unspecified else wanted.host
        self.url = f"http://{f'[{name}]' if ':' in name else name}:{port}/"
        self.url += f"?token={self.token}" if self.token else ""

    def check(self, request: web.Request) -> None:
        headers = request.headers
        host = headers.get("Host", "").lower()
        if not self._is_own(host):
            raise web.HTTPForbidden(text="This is not the server's name. See public_name.")
        if headers.get("Origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            raise web.HTTPForbidden(text="Requests from other sites are refused.")
        # Images and scripts are fetched with no Origin. A link to the page itself is welcome.
        is_foreign = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if is_foreign and request.path != "/":
            raise web.HTTPForbidden(text="Requests from other sites are refused.")
        if self.token is None:
            if any(name.lower().startswith(_OF_A_PROXY) for name in headers):
                raise web.HTTPForbidden(text="Behind a proxy it needs a token. See public_name.")
        elif not any(map(self._is_token, self._offered(request))):
            raise web.HTTPUnauthorized(
                text="This needs the token. Open the link that the server printed.",
                headers={"WWW-Authenticate": "Bearer"},
            )

    def _is_own(self, host: str) -> bool:
        """Another site can make its own name point here, but it cannot be a bare address."""
        found = _HOST.fullmatch(host)
        name = (found["v6"] or found["name"]) if found else ""
        address = _address_in(name)
        return name in self._names or bool(address and (address.is_loopback or self.token))

    def _offered(self, request: web.Request) -> list[str]:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return [request.query.get("token", ""), request.cookies.get(self._cookie, ""), bearer]

    def _is_token(self, offered: str) -> bool:
        return offered.isascii() and hmac.compare_digest(offered, self.token or "")

    def remember(self, request: web.Request, response: web.StreamResponse) -> None:
        """For a request that has passed, so that the page's own need no token in their links."""
        if self.token:
            response.set_cookie(
                self._cookie,
                self.token,
                max_age=_COOKIE_SECONDS,
                httponly=True,
                samesite="Lax",
                secure=request.headers.get("X-Forwarded-Proto") == "https",
            )
