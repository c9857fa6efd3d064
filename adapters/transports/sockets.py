"""TCP and Unix sockets, from either end."""

from __future__ import annotations

import errno
import os
import re
import select
import socket
import stat
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic, sleep
from typing import Final

from histree.adapters.transports.links import Link
from histree.engine.errors import EnvironmentFailure, InputError
from histree.engine.words.labels import quoted
from histree.protocol.errors import ProtocolError
from histree.protocol.timeouts import TICK_SECONDS

_TCP: Final = re.compile(r"(?:tcp://)?(?:(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/\s]*)):)?(?P<port>[0-9]{1,5})/?")
_RETRY_SECONDS: Final = 2.0  # for a peer that was started at the same moment as we were


@dataclass(frozen=True)
class Address:
    """A host and port, or with no port the path of a Unix socket."""

    place: str
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> Address:
        """An address with no host is on loopback."""
        if text.startswith("unix://") and (path := text.removeprefix("unix://")):
            return cls(os.path.expanduser(path))
        match = _TCP.fullmatch(text)
        if not match or int(match["port"]) > 65535:
            raise InputError(f"{quoted(text)} is not an address. Write tcp://HOST:PORT or unix://PATH.")
        return cls(match["ipv6"] or match["host"] or "127.0.0.1", int(match["port"]))

    def __str__(self) -> str:
        if self.port is None:
            return f"unix://{self.place}"
        return f"tcp://[{self.place}]:{self.port}" if ":" in self.place else f"tcp://{self.place}:{self.port}"


class SocketLink(Link):
    def __init__(self, name: str, connected: socket.socket) -> None:
        if connected.family != socket.AF_UNIX:
            with suppress(OSError):  # a peer that has already gone is noticed on reading
                connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        super().__init__(name, connected.fileno(), connected.fileno())
        self.socket = connected

    def end_output(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self.socket.close()

    def blame(self, error: ProtocolError) -> None:
        super().blame(error)
        if error.code == "unasked":  # a socket cannot tell whether a request has been read
            error.deed += " This may have begun some steps ago, and those were then paired with the wrong answers."


class Dialler:
    """Connects to a peer that listens."""

    def __init__(self, address: Address, timeout: float) -> None:
        self._address = address
        self._timeout = timeout

    def open(self, give_up: Callable[[], bool]) -> Link | None:
        began, patience = monotonic(), 1.0
        while not give_up():
            try:
                return SocketLink(str(self._address), _connect(self._address, min(patience, self._timeout)))
            except (OSError, UnicodeError) as error:
                slow = isinstance(error, TimeoutError | BlockingIOError)
                if monotonic() - began >= (self._timeout if slow else min(self._timeout, _RETRY_SECONDS)):
                    raise EnvironmentFailure(
                        f"Cannot connect to {self._address}: {_reason(error)}. "
                        "Check the address, and that the other side is listening."
                    ) from None
                sleep(TICK_SECONDS)
        return None

    def close(self) -> None:
        """Each link closes its own socket."""


class Listener:
    """A listening socket. Its `address` has the port that the system chose, if port 0 was asked for."""

    def __init__(self, address: Address) -> None:
        try:
            self.socket = _bind_unix(address) if address.port is None else _bind_tcp(address)
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot listen on {address}: {_reason(error)}. Choose another address.") from None
        self.socket.setblocking(False)
        self._file = os.path.abspath(address.place) if address.port is None else None
        self.address = address if self._file else replace(address, port=self.socket.getsockname()[1])

    def has_caller(self, seconds: float = 0) -> bool:
        return _ready([self.socket], seconds) != []

    def accept(self, name: str) -> SocketLink | None:
        """A caller, if one comes within a tick."""
        if self.has_caller(TICK_SECONDS):
            try:
                return SocketLink(name, self.socket.accept()[0])
            except OSError:  # it has hung up already, or we are out of descriptors for the moment
                sleep(TICK_SECONDS)
        return None

    def close(self) -> None:
        self.socket.close()
        if self._file:
            with suppress(FileNotFoundError):
                os.unlink(self._file)


class Reception:
    """Waits for simulators to connect. A caller that never speaks, such as a probe of the port, is passed over."""

    def __init__(self, address: Address, timeout: float) -> None:
        self._listener = Listener(address)
        self.address = self._listener.address
        self._timeout = timeout
        self._silent: dict[socket.socket, SocketLink] = {}
        self._lock = threading.Lock()  # each worker waits in a thread of its own

    def open(self, give_up: Callable[[], bool]) -> Link | None:
        deadline = monotonic() + self._timeout
        while not give_up():
            with self._lock:
                if link := self._next_speaker():
                    return link
            if monotonic() >= deadline:
                raise EnvironmentFailure(
                    f"Timed out: no simulator connected to {self.address} and said hello within {self._timeout:g} s. "
                    "Start it sooner, or raise --timeout."
                )
        return None

    def close(self) -> None:
        for link in self._silent.values():
            link.close()
        self._listener.close()

    def _next_speaker(self) -> Link | None:
        for ready in _ready([*self._silent, self._listener.socket], TICK_SECONDS):
            if link := self._silent.pop(ready, None):
                with suppress(OSError):
                    if ready.recv(1, socket.MSG_PEEK):
                        return link
                link.close()
            elif caller := self._listener.accept(f"The simulator at {self.address}"):
                self._silent[caller.socket] = caller
        return None


def _ready(sockets: list[socket.socket], seconds: float) -> list[socket.socket]:
    poller = select.poll()
    for each in sockets:
        poller.register(each, select.POLLIN)
    ready = dict(poller.poll(seconds * 1000))
    return [each for each in sockets if each.fileno() in ready]


def _connect(address: Address, timeout: float) -> socket.socket:
    if address.port is not None:
        return socket.create_connection((address.place, address.port), timeout)
    connecting = socket.socket(socket.AF_UNIX)
    try:
        connecting.settimeout(timeout)
        connecting.connect(address.place)
    except OSError:
        connecting.close()
        raise
    return connecting


def _bind_tcp(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.place else socket.AF_INET
    return socket.create_server((address.place, address.port), family=family, backlog=socket.SOMAXCONN)


def _bind_unix(address: Address) -> socket.socket:
    if os.path.lexists(address.place):
        if not stat.S_ISSOCK(os.lstat(address.place).st_mode):
            raise OSError(errno.EEXIST, "a file of that name exists, and is not a socket")
        try:
            _connect(address, 1.0).close()
        except ConnectionRefusedError:
            os.unlink(address.place)  # left by a process that was killed
    listening = socket.socket(socket.AF_UNIX)
    try:
        listening.bind(address.place)
        listening.listen(socket.SOMAXCONN)
    except OSError:
        listening.close()
        raise
    return listening


def _reason(error: OSError | UnicodeError) -> str:
    return str(getattr(error, "strerror", None) or error).partition(" (while")[0]
