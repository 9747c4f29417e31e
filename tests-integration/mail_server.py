"""The least MCP server, on stdio, with the tools `read` and `send`."""

import json
import sys

TOOLS = [
    {"name": name, "inputSchema": {"type": "object", "properties": {}}} for name in ("read", "send")
]

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        results = {
            "initialize": {
                "protocolVersion": request.get("params", {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "mail", "version": "1"},
            },
            "tools/list": {"tools": TOOLS},
            "tools/call": {"content": [{"type": "text", "text": "Done."}]},
        }
        if "id" in request:
            known = request["method"] in results
            unknown = {"error": {"code": -32601, "message": "Method not found"}}
            answer = {"result": results[request["method"]]} if known else unknown
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
