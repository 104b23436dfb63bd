"""The tools for hosts, put together."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets
from dsh_tui.control.features.remote.tools.copying import CopyTools
from dsh_tui.control.features.remote.tools.hosts import HostTools
from dsh_tui.control.features.remote.tools.sftp import SftpTools
from dsh_tui.tools.host_access import HostAccess
from dsh_tui.tools.toolbox import ToolSet


def remote_tools(access: HostAccess, words: Catalog, secrets: Secrets) -> ToolSet:
    tools = [*HostTools(access, words).tools(), *SftpTools(access, words, secrets).tools()]
    tools += CopyTools(access, words).tools()
    return ToolSet(tools, access.machines.refresh)
