"""The toolbox over MCP, on standard input and output. It adds no check and skips none."""

from __future__ import annotations

import functools
import json
from typing import Any

import attrs

from hermes_adas import __version__
from hermes_adas.agent.settings import Level
from hermes_adas.agent.toolbox import Toolbox
from hermes_evidence import HermesError, OperationalError
from hermes_evidence._kit.plugins import install_hint

try:
    import anyio
    from mcp import stdio_server, types
    from mcp.server.lowlevel import Server
except ImportError:
    _FIX = install_hint("hermes-adas", "mcp")
    raise OperationalError("cannot serve", "the mcp package is not installed", fix=_FIX) from None

_INSTRUCTIONS = (
    "Hermes tests driver-assistance controllers in simulation. Its verdicts come from sealed "
    "evidence, which you cannot change. Edit a controller with your own tools, then call "
    "assess_protocol or run_scenario again. Each answer says how much budget is left."
)


def serve(toolbox: Toolbox) -> None:
    """Until the client closes the connection."""

    async def list_tools(_context: object, _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_listed, toolbox.tools())))

    async def call_tool(
        _context: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        work = functools.partial(toolbox.call, call.name, call.arguments)
        try:
            answer, failed = await anyio.to_thread.run_sync(work), False
        except HermesError as error:
            problems = [attrs.asdict(problem) for problem in error.problems]
            body = {"category": error.category, "what": error.what, "problems": problems}
            answer, failed = {"error": body | {"details": error.details}}, True
        text = types.TextContent(type="text", text=json.dumps(answer))
        return types.CallToolResult(content=[text], is_error=failed)

    server: Server[Any] = Server(
        "hermes-adas",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def _listed(tool: dict[str, Any]) -> types.Tool:
    cost = " It costs one run." if tool["costs_a_run"] else ""
    hints = types.ToolAnnotations(
        read_only_hint=tool["level"] == Level.READ, destructive_hint=False, open_world_hint=False
    )
    return types.Tool(
        name=tool["name"],
        description=f"[{tool['level']}] {tool['description']}{cost}",
        input_schema=tool["arguments"],
        annotations=hints,
    )
