"""A home, a project and a scripted model for the real runtime to work with."""

import os
import threading

from dsh_tui.config.paths import Paths


class World:
    def __init__(self, home, book=None, model=None):
        self.home = home
        self.book = book
        self.project = home / "project"
        self.project.mkdir()
        self.environment = {**os.environ, **model.environment(home)} if model else dict(os.environ)
        self.paths = Paths.of_user()
        self._gates = []

    def gate(self):
        """Holds a reply mid-stream until it is set, or the test ends."""
        self._gates.append(threading.Event())
        return self._gates[-1]

    def open_gates(self):
        for gate in self._gates:
            gate.set()

    def configure(self, text):
        self.paths.config.mkdir(parents=True, exist_ok=True)
        self.paths.settings.write_text(text)

    def program(self, script):
        """A shell script to pass as `--dsh-bin`."""
        path = self.home / "other-dsh"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def session_logs(self):
        return [path for path in (self.home / ".dsh" / "sessions").rglob("session*.jsonl*") if path.is_file()]
