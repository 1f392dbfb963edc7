"""Keeps other sites out: checks Host and Origin, bounds what is read, and tells the browser to run only our files."""

import ipaddress
import re
from collections.abc import Collection
from urllib.parse import urlsplit

from attrs import frozen
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rulewright.web.table import Refused

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]{1,5})?", re.ASCII)
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


@frozen
class AllowedSite:
    """What the server answers to: `names`, the `origin` of a proxy before it, and unless it is `private` any address.

    Another site can point a name of its own at this machine, but it cannot do that with an address.
    """

    names: Collection[str] = ()
    origin: str | None = None
    private: bool = True

    def refusal(self, headers: Headers) -> str | None:
        host = ",".join(headers.getlist("host")).lower()
        parts = _HOST.fullmatch(host)
        if not parts or not self._answers_to(parts[1] or parts[2]):
            return "This server does not answer to that host name. To allow one, start it with --url."
        if any(origin.lower() not in (f"http://{host}", self.origin) for origin in headers.getlist("origin")):
            return "This server takes no requests from other sites."
        return None

    def _answers_to(self, name: str) -> bool:
        if name in ("localhost", *self.names) or (self.origin and name == urlsplit(self.origin).hostname):
            return True
        try:
            return ipaddress.ip_address(name).is_loopback or not self.private
        except ValueError:
            return False


@frozen
class Guard:
    """ASGI middleware that refuses other sites, and adds the security headers to each response."""

    app: ASGIApp
    site: AllowedSite

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        reason = self.site.refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (PlainTextResponse(reason, 403) if reason else self.app)(scope, receive, send_guarded)


async def read_body(request: Request, most: int) -> bytes:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Refused(415, "A request must be JSON.")
    too_large = Refused(413, f"That is too large: the limit is {most:,} bytes.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large
    except ClientDisconnect:
        raise Refused(400, "The request was cut short.") from None
    return bytes(body)
