"""`--map` for an environment on the wire."""

from __future__ import annotations

from dataclasses import replace

from histree.adapters.worlds.mapping import Mapper
from histree.protocol.messages import Hello, Message, Ready, Respond
from histree.run.conversation import Conversation
from histree.run.session import Session


class MappedConversation(Conversation):
    """The connection checks what the environment said, and the session learns what the function makes of it."""

    def __init__(self, session: Session, timeout: float | None, mapper: Mapper) -> None:
        super().__init__(session, timeout)
        self._mapper = mapper

    def _take(self, message: Message) -> None:
        if isinstance(message, Ready | Respond):
            message = replace(message, response=self._mapper(message.response))
        elif isinstance(message, Hello):
            message = replace(message, responses=self._mapper.alphabet(message.responses), response_codes=None)
        super()._take(message)
