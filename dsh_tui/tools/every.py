"""The tools that need no window."""

from typing import Any

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets
from dsh_tui.tools.hosts import HostTools
from dsh_tui.tools.reach import Reach
from dsh_tui.tools.sftp import SftpTools
from dsh_tui.tools.toolbox import Tool


def every_tool(reach: Reach, words: Catalog, secrets: Secrets) -> list[Tool[Any]]:
    return [*HostTools(reach, words).tools(), *SftpTools(reach, words, secrets).tools()]
