"""A model server on loopback that speaks DeepSeek's Messages protocol and plays a script."""

import contextlib
import itertools
import json
import socket
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self, TypeAlias

Json: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Reply:
    """What the model does in answer to one request."""

    text: str = ""
    thinking: str = ""
    tools: Sequence[tuple[str, Json]] = ()
    piece: int = 20
    """Characters per streamed piece."""
    delay: float = 0.0
    """Seconds between pieces."""
    stop: str = ""
    status: int = 200
    """Anything else fails the request, with `text` as the message."""
    gate: threading.Event | None = None
    """The stream pauses after `text` until this is set."""
    rest: str = ""
    """Text that follows the gate."""
    overloaded: bool = False
    """Break off after the text, with an error that DSH retries."""
    call_id: str = ""
    argument_piece: int = 0
    """Characters per piece of a call's arguments. Zero sends them whole."""
    argument_gate: threading.Event | None = None
    """The stream pauses before the last piece of the arguments until this is set."""


@dataclass(frozen=True, slots=True)
class ModelRequest:
    body: Json

    @property
    def is_side_call(self) -> bool:
        """A request for a title, which offers no tools."""
        return not self.body.get("tools")

    def newest_first(self) -> list[tuple[str, int]]:
        """Each text from the user's side, with how many replies the model has given since."""
        found = []
        replies = 0
        for message in reversed(self.body["messages"]):
            if message["role"] == "assistant":
                replies += 1
            elif isinstance(content := message["content"], str):
                found.append((content, replies))
            else:
                found += [(block["text"], replies) for block in reversed(content) if "text" in block]
        return found


Script: TypeAlias = Callable[[ModelRequest], Reply]


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.call_numbers = itertools.count(1)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def _serve(self) -> None:
        # `serve_forever` would wake twice a second while nothing happens.
        with contextlib.suppress(OSError):
            while True:
                self.process_request(*self.get_request())

    def environment(self, home: Path) -> dict[str, str]:
        """What makes DSH use this model, keep its state under `home` and send nothing anywhere else."""
        return {
            "HOME": str(home),
            "DSH_HOME": str(home / ".dsh"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": self.url,
            "DEEPSEEK_API_KEY": "scripted-model-key",
        }


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def log_message(self, format: str, *args: object) -> None:
        """Stay off the screen."""

    def do_POST(self) -> None:
        with contextlib.suppress(ConnectionError):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if not self.path.partition("?")[0].endswith("/messages"):
                self.send_error(404)
                return
            request = ModelRequest(json.loads(body))
            reply = self.server.script(request)
            self.send_response(reply.status)
            self.send_header(
                "content-type", "text/event-stream" if reply.status == 200 else "application/json"
            )
            self.end_headers()
            if reply.status == 200:
                self._play(reply, request.body["model"], prompt_tokens=len(body) // 4)
            else:
                failure = {"type": "error", "error": {"type": "api_error", "message": reply.text}}
                self.wfile.write(json.dumps(failure).encode())

    def _send(self, kind: str, **fields: object) -> None:
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

    def _type_out(self, index: int, kind: str, text: str, reply: Reply) -> None:
        started = time.monotonic()
        for count, at in enumerate(range(0, len(text), reply.piece), 1):
            delta = {"type": f"{kind}_delta", kind: text[at : at + reply.piece]}
            self._send("content_block_delta", index=index, delta=delta)
            time.sleep(max(0.0, started + count * reply.delay - time.monotonic()))

    def _type_arguments(self, index: int, text: str, reply: Reply) -> None:
        size = reply.argument_piece or len(text)
        for at in range(0, len(text), size):
            if reply.argument_gate and at + size >= len(text):
                reply.argument_gate.wait()
            elif at:
                time.sleep(reply.delay)
            delta = {"type": "input_json_delta", "partial_json": text[at : at + size]}
            self._send("content_block_delta", index=index, delta=delta)

    def _play(self, reply: Reply, model: str, prompt_tokens: int) -> None:
        cached = prompt_tokens * 3 // 4
        usage = {
            "input_tokens": prompt_tokens - cached,
            "cache_read_input_tokens": cached,
            "output_tokens": 0,
        }
        message = {"id": "scripted", "role": "assistant", "model": model, "content": [], "usage": usage}
        self._send("message_start", message=message)
        indexes = itertools.count()
        for kind, text in (("thinking", reply.thinking), ("text", reply.text)):
            if text:
                index = next(indexes)
                self._send("content_block_start", index=index, content_block={"type": kind, kind: ""})
                self._type_out(index, kind, text, reply)
                if kind == "text" and reply.gate:
                    reply.gate.wait()
                    self._type_out(index, kind, reply.rest, reply)
                self._send("content_block_stop", index=index)
        if reply.overloaded:
            self._send("error", error={"type": "overloaded_error", "message": "The server is overloaded"})
            return
        for name, arguments in reply.tools:
            index = next(indexes)
            call_id = reply.call_id or f"call_{next(self.server.call_numbers)}"
            call = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
            self._send("content_block_start", index=index, content_block=call)
            self._type_arguments(index, json.dumps(arguments), reply)
            self._send("content_block_stop", index=index)
        written = len(reply.thinking + reply.text + reply.rest) // 4 + 20 * len(reply.tools)
        stop = reply.stop or ("tool_use" if reply.tools else "end_turn")
        self._send("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": written})
        self._send("message_stop")
