"""Write `tests/old_session/` with DSH 0.1.5rc1, whose logs this runtime can read but not continue.

pip install --target DIR deepseek-harness-runtime-bin==0.1.5rc1
PYTHONPATH=DIR python scripts/record_old_session.py
"""

import json
import os
import shutil
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from deepseek_harness_runtime import bundled_runtime_path

TARGET = Path(__file__).parent.parent / "tests" / "old_session"


class ChatCompletions(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        choice = {
            "index": 0,
            "delta": {"role": "assistant", "content": "An old answer."},
            "finish_reason": "stop",
        }
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())


with tempfile.TemporaryDirectory() as home, HTTPServer(("127.0.0.1", 0), ChatCompletions) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    patch = Path(home, "patch.yml")
    patch.write_text("- {id: session-title-llm, disabled: true}\n")
    environment = {
        "PATH": os.defpath,
        "HOME": home,
        "DSH_HOME": f"{home}/.dsh",
        "DSH_TELEMETRY_DISABLED": "1",
        "DEEPSEEK_API_KEY": "scripted",
        "DEEPSEEK_BASE_URL": f"http://127.0.0.1:{server.server_port}",
    }
    command = [bundled_runtime_path(), "--profile", "headless", "--patch", patch, "An old question"]
    # A directory that exists on every machine that runs the tests.
    subprocess.run(command, cwd="/usr", env=environment, check=True)
    server.shutdown()
    shutil.rmtree(TARGET, ignore_errors=True)
    shutil.copytree(Path(home, ".dsh", "sessions"), TARGET, ignore=shutil.ignore_patterns("*.lock"))
