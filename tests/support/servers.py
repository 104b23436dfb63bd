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

    def answer(self, kind, text):
        allowed = self.headers["authorization"] == f"Bearer {self.server.key}"
        self.send_response(200 if allowed else 401)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(text.encode() if allowed else b"{}")

    def do_GET(self):
        self.answer("application/json", json.dumps({"data": [{"id": name} for name in self.server.models]}))

    def do_POST(self):
        model = json.loads(self.rfile.read(int(self.headers["content-length"])))["model"]
        choice = {
            "index": 0,
            "delta": {"role": "assistant", "content": f"This is {model}."},
            "finish_reason": "stop",
        }
        self.answer("text/event-stream", f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n")


@contextlib.contextmanager
def openai_server(key, *models):
    with ThreadingHTTPServer(("127.0.0.1", 0), _OpenAi) as server:
        server.key, server.models, server.url = key, list(models), f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
