"""Explores a program or a server that knows nothing of msgpack: an action a line in, and text out."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Final

from histree.engine.words.labels import NOTHING, RESET, Label, Mark, quoted
from histree.protocol.errors import ProtocolError
from histree.protocol.messages import Hello
from histree.protocol.timeouts import DEFAULT_TIMEOUT, TICK_SECONDS, timed_out
from histree.run.conversation import Dialogue
from histree.run.replies import NEWLINES, Lines, Reply, text_label
from histree.run.session import STOP, Session

CLOSED: Final = "(closed)"
SILENCE: Final = "(silence)"

# Only waiting shows that a reply is whole. The n-th kind of reply is held for 1/n of this, the first time it comes.
SETTLE_SECONDS: Final = 0.3
_SHORTEST_WAIT: Final = 0.001
_RESTART_SECONDS: Final = 0.2


class LineDialogue(Dialogue):
    """Each life of a program, or connection to a server, is one episode: to reset is to begin another."""

    def __init__(
        self,
        session: Session,
        lines: Lines,
        timeout: float | None = DEFAULT_TIMEOUT,
        *,
        is_server: bool = False,
        mapping: Callable[[Label], Label] | None = None,
    ) -> None:
        super().__init__(session, timeout)
        self._lines, self._is_server, self._mapping = lines, is_server, mapping
        self._newline = NEWLINES[lines.newline or ("crlf" if is_server else "lf")]
        self._worker = session.join(Hello(tuple(lines.actions), resettable=True))
        self._reply = Reply(lines)
        self._action: str | None = None  # None during the greeting
        self._response: Label | Mark = NOTHING  # what the reply's text stands for
        self._answers = 0  # in this life
        self._restart = self._ended = self._took_leave = False
        self._needed = math.inf  # the quiet after which the reply counts as whole
        self._is_timing = False  # whether the service is known to have the request
        # What has been learned of its habits:
        self._whole: set[tuple[object, ...]] = set()
        self._has_prompts = self._greets_plainly = False
        self._may_greet = not lines.greeting and (lines.match is not None or lines.silence is not None)

    def begin(self) -> bytes:
        self._reply.forget()
        self._action = self._asked_at = None
        self._answers = 0
        self.finished = self._restart = self._ended = self._took_leave = self._holding = False
        self._expect(max(self._lines.greeting - 1, 0), math.inf)
        if self.session.over:
            self.finished = True
        elif self._may_greet:
            self._wait(SETTLE_SECONDS)
        elif not self._lines.greeting:
            return self._take(NOTHING)
        return b""

    def receive(self, data: bytes, early: bool = False) -> bytes:
        if self.finished:
            return b""
        if not data:
            return self._end(early)
        reply, silence = self._reply, self._lines.silence
        reply.feed(data)
        if self._may_greet:
            if reply.text is not None or reply.is_at_prompt() or not (reply.pattern and reply.pattern.groups):
                raise self._surplus(False)
            return b""
        is_unasked = early and silence is None and (reply.text is not None or reply.is_at_prompt())
        if reply.has_surplus or is_unasked:
            raise self._surplus(is_unasked)
        if self._holding or not reply.is_begun:
            return b""
        if self._has_prompts and reply.is_at_prompt():
            reply.end_line()
        self._is_timing = not early
        needed = self._quiet_needed()
        if needed == 0:
            return self._take(self._gathered())
        self._wait(needed)
        return b""

    def _quiet_needed(self) -> float:
        reply, silence = self._reply, self._lines.silence
        if reply.text is not None:
            if self._kind() in self._whole:
                return 0
            hold = SETTLE_SECONDS / (len(self._whole) + 1)
            return silence or (hold if hold >= _SHORTEST_WAIT else 0)
        if self._action is None and reply.lines and silence is None and not reply.is_at_prompt():
            return 0 if self._greets_plainly else SETTLE_SECONDS  # a greeting need not match
        return silence or (SETTLE_SECONDS if reply.is_at_prompt() else math.inf)

    def lull(self, seconds: float, unread: bool) -> bytes:
        if self.finished or self._needed == math.inf:
            return b""
        # The first lull after a request may have begun before the service had it.
        self._wait(self._needed - (seconds if self._is_timing else 0.0), is_timing=not unread)
        if self._needed > 0:
            return b""
        reply = self._reply
        if self._may_greet:
            self._may_greet = False
            return self._take(NOTHING)
        if reply.is_at_prompt():
            self._has_prompts = True
            reply.end_line()
        if reply.text is not None:
            self._whole.add(self._kind())
        elif self._lines.silence is None:
            self._greets_plainly = True
        else:
            reply.end_line()
        return self._take(self._gathered())

    def tick(self, now: float) -> bytes:
        is_settling = self._needed < math.inf and (self._lines.silence is None or self._may_greet)
        return b"" if is_settling and not self.session.aborted else super().tick(now)

    def goes_on(self, exit_status: int | None) -> bool:
        """A program that ends cleanly, like a game that is over, has ended its episode."""
        if self._ended and (exit_status != 0 or not (self._answers or self._took_leave)):
            awaited = "its greeting" if self._action is None else f"answering {quoted(self._action)}"
            raise ProtocolError("closed", f"{'closed' if self._is_server else 'ended'} before {awaited}.")
        self._worker.in_doubt = False
        if self._took_leave:
            self._worker.answered(self._action, CLOSED, True)
        return (self._restart or self._ended) and not self.session.over

    def _expect(self, skip: int, needed: float) -> None:
        self._reply.expect(skip)
        self._response = NOTHING
        self._wait(needed, is_timing=self._action is None)

    def _wait(self, needed: float, is_timing: bool | None = None) -> None:
        self._needed = needed
        if is_timing is not None:
            self._is_timing = is_timing
        self.patience = TICK_SECONDS if needed == math.inf else needed if self._is_timing else _SHORTEST_WAIT

    def _kind(self) -> tuple[object, ...]:
        return self._action, self._gathered(), len(self._reply.lines)

    def _gathered(self) -> Label | Mark:
        """The response for what has come. The user's function is called once for each."""
        reply = self._reply
        if self._response is NOTHING and (reply.text is not None or reply.lines):
            label = text_label("\n".join(reply.lines) if reply.text is None else reply.text)
            self._response = self._mapping(label) if self._mapping else label
        return SILENCE if self._response is NOTHING else self._response

    def _take(self, response: Label | Mark) -> bytes:
        self._wait(math.inf)
        if self._action is None:
            self._worker.started(response)
        else:
            self._answers += 1
            self._worker.in_doubt = self._lines.silence is None
            self._worker.answered(self._action, response)
        return self._go_on()

    def _request(self) -> bytes:
        request = self._worker.request()
        if request is RESET or request is STOP:
            self.finished = True
            self._restart = request is RESET
            self.exit_seconds = _RESTART_SECONDS if self._restart or self._is_server else Dialogue.exit_seconds
            return b""
        self._action = request
        self._expect(0, self._lines.silence or math.inf)
        return f"{request}{self._newline}".encode()

    def _end(self, unread: bool) -> bytes:
        """A reply that came first is taken first. The end is then read again, as the answer to the next action."""
        reply = self._reply
        if self._holding:
            self._worker.in_doubt = self._holding = False
            return self._request()
        if self._may_greet:
            self._may_greet = False
            return self._take(NOTHING)
        if self._is_server or not unread:  # or else it may be a prompt, from before the request
            reply.end_line()
        if reply.text is not None or (reply.lines and (self._lines.silence is not None or self._action is None)):
            return self._take(self._gathered())
        self.finished = True
        if self._action is None:
            self._ended = True
        elif self._is_server:
            self._restart = self._took_leave = True
        else:
            self._ended, self._took_leave = True, not unread
            if unread:
                self._worker.unanswered()
        return b""

    def _surplus(self, early: bool) -> ProtocolError:
        self._note_surplus()
        wrote = self._reply.sample()
        if self._action is None:
            return ProtocolError("unasked", f"began with {wrote}, which is more lines than --greeting says.")
        deed = f"wrote {wrote} before it had read" if early else f"answered twice: it wrote {wrote} for"
        return ProtocolError(
            "unasked",
            f"{deed} the action {quoted(self._action)}. If it prints N lines as it starts, give --greeting N. "
            "For replies of several lines, give --match with a pattern for the last, or --silence.",
        )

    def _overdue(self) -> ProtocolError:
        awaited = "greeting" if self._action is None else f"answer to the action {quoted(self._action)}"
        reply = self._reply
        if not reply.is_begun:
            advice = "It must read each line as it comes. If no answer is an answer, give --silence."
        elif self._lines.silence is not None:
            awaited, advice = f"end to the {awaited}", f"It kept on writing, from {reply.sample()} on."
        elif reply.pattern:
            advice = f"It wrote {reply.sample()}, and no line fits --match."
        else:
            advice = f"It wrote {reply.sample()}, with no end of line. For a prompt, give --match or --silence."
        return timed_out(awaited, self._timeout, advice)
