import socket
import socketserver
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

import histree


def explore(shell, program, *options):
    """The program never flushes."""
    arguments = ("--lines", "--actions", "a,1", "--steps", 30, "--out", "m", *options)
    return shell.histree("explore", *arguments, "--", sys.executable, "-Sc", f"import sys\n{program}")


def test_a_program_that_never_flushes_is_learned(shell, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    assert explore(shell, "for line in sys.stdin: print(line.strip() * 2, end='\\r\\n')").status == 0
    model = histree.load("m").model()
    assert model.predict([], "a")["aa"] > 0.8
    assert model.predict([], "1")["11"] > 0.8


def test_each_reset_starts_the_program_again_and_a_clean_exit_ends_an_episode(shell):
    program = "open('lives', 'a').write('.'); print('Welcome'); print('hall')\nfor n in range(9): input(); print(n)"
    assert explore(shell, program.replace("input()", "sys.stdin.readline()"), "--greeting", 2).status == 0
    model = histree.load("m").model()
    assert model.steps == 30
    assert model.starts == {"hall": len(Path("lives").read_text())}
    assert model.resets >= 4


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("input(); print('x'); sys.exit(7)", "exit status 7"),
        ("pass", "ended before answering"),
        ("print('Welcome')\nfor line in sys.stdin: print('x')", "--greeting"),
        ("sys.stdin.read()", "timed out"),
    ],
)
def test_a_program_that_does_not_keep_to_a_line_for_a_line_is_named(shell, program, words):
    result = explore(shell, program, "--timeout", 1, "--policy", "random")
    assert result.status == 1
    assert words in result.err


def answers(model):
    return {(move.action, move.response) for move in model.machine().transitions}


def program(text):
    return [sys.executable, "-Sc", f"import sys, time\n{text}"]


@pytest.fixture
def server(tmp_path):
    """Serves each connection with a function of `lines` and `say`, and gives the address."""
    servers = []

    def start(talk, unix=False):
        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                with suppress(OSError):
                    talk(self.rfile, self.request.sendall)

        kind = socketserver.ThreadingUnixStreamServer if unix else socketserver.ThreadingTCPServer
        servers.append(kind(str(tmp_path / "s") if unix else ("127.0.0.1", 0), Handler))
        if not unix:
            servers[-1].socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,)).start()
        return f"unix://{tmp_path / 's'}" if unix else f"tcp://127.0.0.1:{servers[-1].server_address[1]}"

    yield start
    for each in servers:
        each.shutdown()
        each.server_close()


def mail(lines, say):
    say(b"220-Welcome\r\n220 ready at %d\r\n" % time.monotonic_ns())
    for line in lines:
        if line == b"quit\r\n":
            return say(b"221 bye\r\n")
        if line == b"help\r\n":
            say(b"214-first\r\n")
            say(b"214 last %d\r\n" % time.monotonic_ns())


@pytest.mark.parametrize(("unix", "workers"), [(False, 1), (True, 3)])
def test_a_server_greets_answers_in_several_lines_keeps_silent_and_closes(server, unix, workers):
    how = {"greeting": 1, "match": r"^(\d{3}) ", "silence": 0.1, "workers": workers, "policy": "random"}
    model = histree.explore(server(mail, unix), 40, lines=["help", "quit", "hush"], **how)
    closings = {(action, "(closed)") for action in model.actions}
    assert answers(model) - closings == {("help", "214"), ("quit", "221"), ("hush", "(silence)")}
    assert set(model.starts) == {"220"}
    assert {move.response for move in model.machine().transitions if move.done} == {"(closed)"}
    assert model.steps == 40


@pytest.mark.parametrize(("newline", "sent"), [(None, r"b'a\r\n'"), ("lf", r"b'a\n'")])
def test_a_socket_gets_crlf_unless_told_otherwise(server, newline, sent):
    address = server(lambda lines, say: [say(f"{line}\n".encode()) for line in lines])
    assert histree.explore(address, 3, lines=["a"], newline=newline).responses == (sent,)


def test_a_line_that_comes_in_pieces_is_no_prompt(server):
    def talk(lines, say):
        for _ in lines:
            for piece in b"2", b"50 O", b"K\r", b"\n":
                say(piece)
                time.sleep(0.002)

    assert histree.explore(server(talk), 10, lines=["a"], match=r"^(\d+)").responses == ("250",)


@pytest.mark.parametrize(
    ("how", "first", "expected"),
    [
        ({"match": r"(\w+)> $"}, "top", {("a", "a"), ("b", "b")}),
        ({"match": r"> $"}, "Hello\ntop> ", {("a", "x\ny\na> "), ("b", "b> ")}),
    ],
)
def test_a_prompt_ends_a_reply(how, first, expected):
    talk = "print('Hello')\nmode = 'top'\nwhile mode := input(mode + '> '):\n    if mode == 'a': print('x\\ny')"
    command = program(f"sys.excepthook = lambda *_: None\n{talk}")
    model = histree.explore(command, 12, lines=["a", "b"], greeting=1, resettable=False, policy="random", **how)
    assert (set(model.starts), answers(model)) == ({first}, expected)


def test_a_greeting_need_not_match():
    talk = "print('Hello')\nfor line in sys.stdin: print('thinking\\n=', line.strip())"
    model = histree.explore(program(talk), 20, lines=["a", "b"], greeting=1, match=r"= (\w)", policy="random")
    assert (set(model.starts), answers(model)) == ({"Hello"}, {("a", "a"), ("b", "b")})


def test_silence_gathers_a_reply_and_is_timed_from_when_a_slow_program_has_read():
    talk = "time.sleep(0.5)\nfor line in sys.stdin:\n    for n in range(int(line)): print(n, file=sys.stderr)"
    model = histree.explore(program(talk), 6, lines=["0", "2"], silence=0.1, stderr=True, resettable=False)
    assert answers(model) == {("0", "(silence)"), ("2", "0\n1")}


def test_an_action_on_which_a_program_leaves_is_learned():
    model = histree.explore(
        program("for line in sys.stdin:\n    if 'q' in line: break\n    print('ok')"), 12, lines=["a", "q"]
    )
    assert answers(model) == {("a", "ok"), ("q", "(closed)")}


SECOND_LINE = """import queue, threading
lines = queue.Queue()
threading.Thread(target=lambda: [*map(lines.put, sys.stdin), lines.put(None)], daemon=True).start()
while line := lines.get():
    print(line.strip().upper())
    if 'a' in line:
        time.sleep(0.02)
        print('done')"""


@pytest.mark.parametrize("options", [(), ("--match", "(.+)")])
def test_a_second_line_is_never_taken_for_the_next_answer(shell, options):
    result = explore(shell, f"import time\n{SECOND_LINE}", *options)
    assert (result.status, Path("m").exists()) == (1, False)
    assert "['A', 'done'] for the action 'a'" in result.err


@pytest.mark.parametrize(
    ("talk", "options", "status", "words"),
    [
        (mail, ["--match", r"^(\d+) "], 1, "--greeting"),
        (mail, ["--silence", "0.05"], 1, "--greeting"),
        (mail, ["--greeting", 2, "--match", "^OK", "--timeout", 0.5], 1, "no line fits --match"),
        (lambda lines, say: None, ["--greeting", 1], 1, "closed before its greeting"),
        (lambda lines, say: [say(b"ok") for _ in lines], ["--timeout", 0.2], 1, "no end of line"),
        (mail, ["--match", "("], 2, "no regular expression"),
        (mail, ["--silence", "40"], 2, "shorter than --timeout"),
        (mail, ["--silence", "nan"], 2, "more than 0"),
        (mail, ["--stderr"], 2, "for a program"),
        (mail, ["--greeting", 2, "--map", "builtins:int"], 2, "--map failed on '220 ready"),
    ],
)
def test_what_goes_wrong_with_a_server_is_named(shell, server, talk, options, status, words):
    result = shell.histree("explore", server(talk), "--lines", "--actions", "help", "--steps", 5, *options)
    assert result.status == status
    assert words in result.err


@pytest.mark.parametrize(
    "env",
    [
        ["login"],
        ["login", "--workers", 2],
        ["login.model"],
        ["--", sys.executable, "-m", "histree", "serve", "login"],
        ["--lines", "--actions", "ok,hello,ignored", "--", "cat"],
    ],
)
def test_map_works_for_every_kind_of_environment(shell, env):
    histree.explore("login", 300, out="login.model")
    assert shell.histree("explore", "--steps", 200, "--out", "m", "--map", "builtins:len", *env).status == 0
    assert {2, 5, 7} <= set(histree.load("m").responses) <= {2, 3, 4, 5, 7}
