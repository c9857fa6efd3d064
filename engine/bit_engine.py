"""The learner in bits: response words in, action words out."""

from __future__ import annotations

from typing import Any, Self

from mypy_extensions import mypyc_attr

from histree.engine.errors import InputError, ModelFileError
from histree.engine.learner import Learner
from histree.engine.migration import migrated
from histree.engine.model.model import Model
from histree.engine.saving.envelope import seal, unseal
from histree.engine.saving.fields import require
from histree.engine.words.codes import Code, Decoder, Word
from histree.engine.words.labels import NOTHING, RESET, quoted
from histree.engine.words.vocabulary import listed


@mypyc_attr(allow_interpreted_subclasses=True)
class Engine:
    """Takes the options of `Learner`. In its model, a word's label is its string of bits."""

    def __init__(self, actions: object, responses: object = None, **options: Any) -> None:
        self._actions = actions if isinstance(actions, Code) else Code(actions)
        code = responses if isinstance(responses, Code) else Code(responses)
        if self._actions.is_open:
            raise InputError("The code of actions must be closed: list its words.")
        action_words = [str(word) for word in self._actions.words]
        response_words = None if code.is_open else [str(word) for word in code.words]
        self._learner = Learner(
            action_words, response_words, action_codes=action_words, response_codes=response_words, **options
        )
        self._decoder = Decoder(code)
        self._asked: str | None = None  # the action that awaits its response

    def act(self, allowed: object = None) -> Any:
        """Emit an action word, in place of any that awaits a response. A resettable engine may emit `RESET`."""
        if allowed is not None:
            allowed = [str(Word(word)) for word in listed(allowed, "The allowed actions")]
        action = self._learner.act(allowed)
        self._asked = None if action is RESET else action
        return action if action is RESET else Word(action)

    def feed(self, bits: object) -> list[Any]:
        """Take response bits, cut anywhere. Each whole word is learned from, and answered with the next action."""
        before = self._decoder.pending
        words = self._decoder.feed(bits)
        if words and self._asked is None:
            self._decoder.pending = before
            raise InputError(f"The response {quoted(str(words[0]))} answers no action. Call act() first.")
        if len(words) > 1 and self._learner.options.resettable:
            self._decoder.pending = before
            raise InputError("A resettable engine takes one response at a time, since it may answer with RESET.")
        actions: list[Any] = []
        for word in words:
            self._learner.observe(self._asked, str(word))
            actions.append(self.act())
        return actions

    def observe(self, action: object, response: object) -> float:
        """Learn from a whole event, whoever chose its action. Returns the surprise in bits, before learning."""
        bits = self._learner.observe(str(Word(action)), self._response(response))
        self._asked = None
        return bits

    def start(self, first_response: object = NOTHING) -> None:
        """Begin an episode. Bits of a word that is not whole are dropped."""
        self._learner.start(NOTHING if first_response is NOTHING else self._response(first_response))
        self._decoder.pending = ""
        self._asked = None

    def _response(self, word: object) -> str:
        self._decoder.code.number(word)
        return str(word)

    def model(self) -> Model:
        return self._learner.model()

    def to_bytes(self) -> bytes:
        return b"".join(seal({**self._learner._dump(), "pending": self._decoder.pending, "asked": self._asked}))

    @classmethod
    def from_bytes(cls, data: object) -> Self:
        """An engine that goes on exactly as the saved one would."""
        saved = unseal(data, migrated)
        learner = Learner._load(saved)
        if not saved.has("pending"):
            raise ModelFileError("These bytes hold a Learner, not an Engine. Use Learner.from_bytes.")
        require(learner.action_codes == list(learner.actions), "code of actions")
        engine = cls(learner.action_codes, learner.response_codes)
        engine._learner = learner
        asked = saved.raw("asked")
        require(asked is None or asked in learner.actions, "latest action")
        engine._asked = None if asked is None else str(asked)
        try:
            whole = bool(engine._decoder.feed(saved.raw("pending")))
        except InputError:
            whole = True
        require(not whole, "unfinished word")
        return engine

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        """Lets `copy.deepcopy` work."""
        return type(self).from_bytes, (self.to_bytes(),)
