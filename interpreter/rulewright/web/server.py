"""Listens on a socket, and serves a room until it is told to stop."""

import asyncio
import contextlib
import ipaddress
import socket

import uvicorn
from sse_starlette.sse import AppStatus

from rulewright.diagnostics import Error, printable
from rulewright.web.guards import AllowedSite, Guard
from rulewright.web.room import Room
from rulewright.web.routes import application

_MAX_CONNECTIONS = 200


def listen(host: str, port: int | None, usual: int) -> socket.socket:
    """A listening socket: without a `port`, on the `usual` one if that is free and on any other if not."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        if port is None:
            with contextlib.suppress(OSError):
                return socket.create_server((host, usual), family=family)
        return socket.create_server((host, port or 0), family=family)
    except (OSError, TypeError, ValueError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise Error(printable(f"cannot listen on {host}{f', port {port}' if port else ''}: {cause}")) from None


def site_of(listener: socket.socket, host: str, origin: str | None) -> tuple[AllowedSite, str]:
    """What a server answers to, and how its links begin."""
    bound, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(bound)
    machine = socket.gethostname().lower()
    names = [host.lower()] if address.is_loopback else [host.lower(), machine, f"{machine}.local"]
    shown = machine if address.is_unspecified else f"[{host}]" if ":" in host else host
    return AllowedSite(names, origin, address.is_loopback), origin or f"http://{shown}:{port}"


class Server(uvicorn.Server):
    def __init__(self, room: Room, site: AllowedSite) -> None:
        config = uvicorn.Config(
            Guard(application(room), site),
            interface="asgi3",
            lifespan="off",
            ws="none",
            # The access log would hold the links.
            access_log=False,
            log_config=None,
            server_header=False,
            proxy_headers=False,
            limit_concurrency=_MAX_CONNECTIONS,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        AppStatus.enable_automatic_graceful_drain = False  # Closing the room ends the streams.
        self._room = room
        room.table.url = site.origin

    async def main_loop(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            running = tasks.create_task(self._room.run())
            await super().main_loop()
            # Uvicorn waits for each response to end, which a stream of events never would.
            self._room.close()
            running.cancel()
