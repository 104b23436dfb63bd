"""Lets `python -m dsh_tui` stand in for the command."""

from dsh_tui.cli.main import main

raise SystemExit(main())
