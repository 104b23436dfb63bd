"""The first checkpoint of a large workspace, in a process that gives way to the window and to DSH."""

import os
import sys
from pathlib import Path

from dsh_tui.checkpoints.recorder import Recorder

# Linux weighs this only within a session, so neither this process nor its git starts a new one.
os.nice(15)
Recorder(Path(sys.argv[1]), sys.argv[2], os.environ).prepare()
