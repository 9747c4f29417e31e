"""Typed questions to a decision backend, with a receipt for every call."""

from __future__ import annotations

import os
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ..errors import BackendError, NerveError
from ..job import Job, wait_for_all
from ..redaction import redact
from ..settings import Settings
from ..text import digest
from .chat import Chat, ChatBackend
from .protocol import Backend, Question, Reply

__all__ = ["Reflex"]

Receipt = dict[str, Any]


class Reflex:
    """The authority decides. A second opinion, if there is one, only leaves a receipt."""

    def __init__(
        self,
        authority: Backend,
        second_opinion: Backend | None,
        keep_receipt: Callable[[Receipt], None],
    ) -> None:
        self.authority = authority
        self._second_opinion = second_opinion
        self._keep_receipt = keep_receipt
        self._shadows: list[Job[Reply]] = []

    @classmethod
    def from_settings(
        cls,
        settings: Settings,
        keep_receipt: Callable[[Receipt], None],
        *,
        secret: Callable[[str], str | None] = os.environ.get,
        chat: Chat | None = None,
    ) -> Reflex | None:
        """None unless the settings name a backend. A key in the environment is not consent."""

        def backend(name: str) -> Backend:
            if name == "host":
                if chat is None:
                    raise NerveError("The host backend works only inside an agent.")
                return ChatBackend(chat, settings.host)
            from .systemone import SystemOneClient  # urllib is slow to import.

            endpoint = getattr(settings, name)
            return SystemOneClient(name, endpoint, secret(endpoint.api_key_env))

        if not settings.backends:
            return None
        authority, *second = map(backend, settings.backends)
        return cls(authority, next(iter(second), None), keep_receipt)

    def ask(
        self,
        purpose: str,
        state: str,
        questions: Mapping[str, Question],
        task_id: str | None = None,
        run_id: int | None = None,
    ) -> Reply:
        state = redact(state)
        shared = {
            "kind": "nerve-receipt",
            "schema_version": 1,
            "decision_id": uuid.uuid4().hex,
            "task_id": task_id,
            "run_id": run_id,
            "purpose": purpose,
            "request_digest": digest([state, questions]),
        }
        if second := self._second_opinion:
            shadow = Job(lambda: self._call(second, state, questions, shared | {"role": "shadow"}))
            self._shadows = [*(job for job in self._shadows if not job.wait(0)), shadow]
        return self._call(self.authority, state, questions, shared | {"role": "authority"})

    def settle(self, seconds: float) -> None:
        """Give second opinions that are still on their way some time to be logged."""
        wait_for_all(self._shadows, seconds)

    def _call(
        self, backend: Backend, state: str, questions: Mapping[str, Question], receipt: Receipt
    ) -> Reply:
        receipt |= {"backend": backend.name, "scope": backend.scope, "tokens": 0}
        started = time.monotonic()
        try:
            reply = backend.ask(state, questions)
        except BackendError as error:
            receipt["error"] = str(error)
            raise BackendError(f"{backend.name}: {error}") from None
        else:
            answers = {name: answer.probabilities for name, answer in reply.answers.items()}
            receipt |= {"model": reply.model, "tokens": reply.tokens, "answers": answers}
            receipt["request_id"] = reply.request_id
            return replace(reply, decision_id=receipt["decision_id"])
        finally:
            self._keep_receipt(receipt | {"seconds": round(time.monotonic() - started, 3)})
