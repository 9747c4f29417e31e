"""The tools over MCP. It keeps no session, so any daemon can answer any request."""

from __future__ import annotations

import json
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from hermes_operator import __version__
from hermes_operator.daemon import tools
from hermes_operator.daemon.desk import Desk
from hermes_operator.model.records import Principal
from hermes_operator.model.refusals import Refusal

Context = ServerRequestContext[Any, Any]


def mcp_transport(desk: Desk) -> StreamableHTTPSessionManager:
    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=name, description=tool.description, input_schema=tool.arguments.document
            )
            for name, tool in tools.offered(desk, _caller(context)).items()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        caller = _caller(context)
        try:
            answer = await tools.use(desk, caller, call.name, call.arguments or {}, over_mcp=True)
        except Refusal as refusal:
            answer = refusal.to_dict()
        text = types.TextContent(type="text", text=json.dumps(answer, ensure_ascii=False))
        if desk.catalogue.agent_of(caller):
            # After three errors in a row Hermes Agent drops the server for a minute, for all its
            # runs. It would also show structured content to the model a second time.
            return types.CallToolResult(content=[text])
        failed = "refused" in answer or "error" in answer
        return types.CallToolResult(content=[text], structured_content=answer, is_error=failed)

    server: Server[Any] = Server(
        "hermes-operator", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool
    )
    # No browser origin is allowed. The Host header is left to a proxy: every request has a token.
    security = TransportSecuritySettings(validate_host=False)
    return StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, security_settings=security
    )


def _caller(context: Context) -> Principal:
    assert context.request is not None
    caller: Principal = context.request.scope["user"]
    return caller
