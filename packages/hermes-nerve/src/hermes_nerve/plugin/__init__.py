"""What Hermes Agent loads."""

from __future__ import annotations

import logging
from typing import Any


def register(ctx: Any) -> None:
    try:
        from .adapter import attach

        attach(ctx)
    except Exception as error:
        # The host would log this and run its workers unsupervised.
        logging.getLogger(__name__).exception("Nerve did not load")
        message = f"Nerve did not load ({error!r}), so no card can be completed. Block the card."

        def refuse(tool_name: str = "", **_: Any) -> dict[str, str] | None:
            return (
                {"action": "block", "message": message} if tool_name == "kanban_complete" else None
            )

        ctx.register_hook("pre_tool_call", refuse)
