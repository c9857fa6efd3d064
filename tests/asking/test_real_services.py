"""The commands of the README and the engineers' page, on the real programs."""

import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

import histree
from tests.needs import need


@pytest.fixture
def documented(shell):
    """Runs the lines of a page's console block, with a free port for its own."""

    def run(page, word):
        blocks = re.findall(r"```console\n(.*?)```", (shell.root / page).read_text(), re.DOTALL)
        [block] = [block.replace("\\\n", "") for block in blocks if word in block]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            block = re.sub(r"\b(6399|8025)\b", str(port := probe.getsockname()[1]), block)
        results = []
        for program, *arguments in map(shlex.split, re.findall(r"^\$ (.*)", block, re.MULTILINE)):
            if program == "histree":
                results.append(shell.histree(*arguments))
                continue
            command = [sys.executable if program == "python" else program, *arguments[:-1]]
            server = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            stack.callback(server.kill)
            shell.until(lambda: is_listening(port))
        assert [result.status for result in results] == [0] * len(results), results
        return f"tcp://127.0.0.1:{port}"

    with ExitStack() as stack:
        yield run


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_redis_is_learned_and_a_change_to_it_is_caught(documented, shell):
    need(program="redis-server")
    address = documented("README.md", "redis-server")
    machine = histree.load_machine("redis.model")
    assert machine.deterministic
    assert machine.run(["MULTI", "BOGUS", "EXEC", "EXEC"]) == ["OK", "ERR", "EXECABORT", "ERR"]
    assert machine.run(["WATCH k", "SET k 1", "MULTI", "EXEC"])[-1] == "*-"
    assert machine.run(["SET k 1", "WATCH k", "MULTI", "EXEC"])[-1] == "*"
    assert machine.path("QUEUED", avoid=["MULTI"]) is None
    how = {"lines": machine.actions, "match": r"([A-Z]+|\*-?)"}
    assert histree.diff(machine, address, **how).actions is None
    with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as admin:
        admin.sendall(b"ACL SETUSER default -discard\r\n")
        assert admin.recv(100) == b"+OK\r\n"
    assert histree.diff(machine, address, **how).actions == ["DISCARD"]


def test_an_smtp_server_is_learned_with_its_limit_on_bad_commands(documented):
    need(module="aiosmtpd")
    documented("docs/engineers.md", "aiosmtpd")
    machine = histree.load_machine("smtp.model")
    assert machine.deterministic
    assert machine.run(["RCPT TO:<c@d>", "EHLO a", "MAIL FROM:<a@b>", "RCPT TO:<c@d>"]) == ["503", "250", "250", "250"]
    assert machine.run(["BOGUS"] * 6) == ["500"] * 4 + ["502", "(closed)"]
    assert machine.run(["QUIT", "NOOP"]) == ["221", "(closed)"]


def test_the_shell_of_sqlite_is_learned(documented):
    need(program="sqlite3")
    documented("docs/engineers.md", "sqlite3")
    machine = histree.load_machine("sqlite.model")
    assert machine.deterministic
    for end, fails in ("COMMIT;", False), ("ROLLBACK;", True):
        assert ("no such table" in machine.run(["BEGIN;", "CREATE TABLE t(x);", end, "DROP TABLE t;"])[-1]) == fails
