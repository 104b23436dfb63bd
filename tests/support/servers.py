"""Servers for DSH to talk to: an OpenAI-compatible one with a scripted model, and one for MCP."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MCP_SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    about = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
    about["serverInfo"] = {"name": "weather", "version": "1"}
    tool = {"name": "forecast", "description": "Tomorrow's weather", "inputSchema": {"type": "object"}}
    result = {"initialize": about, "tools/list": {"tools": [tool]}}.get(asked["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


class _OpenAi(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, kind, text, status=200):
        allowed = self.headers["authorization"] == f"Bearer {self.server.key}"
        self.send_response(status if allowed else 401)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(text.encode() if allowed else b"{}")

    def do_GET(self):
        listed = {"/v1/models": {"data": [{"id": name, **self.server.facts} for name in self.server.models]}}
        found = (listed | self.server.pages).get(self.path)
        self.answer("application/json", json.dumps(found), 200 if found else 404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        model = body["model"]
        if self.path != "/v1/chat/completions":
            return self.do_GET()
        self.server.requests.append(body)
        if self.server.error:
            return self.answer("application/json", json.dumps({"error": self.server.error}), 400)
        choice = {
            "index": 0,
            "delta": {"role": "assistant", "content": f"This is {model}."},
            "finish_reason": "stop",
        }
        return self.answer(
            "text/event-stream", f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"
        )


@contextlib.contextmanager
def openai_server(key, *models):
    with ThreadingHTTPServer(("127.0.0.1", 0), _OpenAi) as server:
        server.key, server.models, server.url = key, list(models), f"http://127.0.0.1:{server.server_port}/v1"
        server.facts, server.pages, server.requests, server.error = {}, {}, [], None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


SDK_SERVER = """
import os, sys
from mcp.server.mcpserver import MCPServer

server = MCPServer("adder")
open(os.environ.get("STARTED", os.devnull), "w").close()

@server.tool()
def add(a: int, b: int) -> int:
    "Add two numbers"
    return a + b

if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
"""
