"""What the SFTP tools take. The model reads these docstrings."""

from typing import Annotated, Literal

from msgspec import Meta

from dsh_tui.tools.toolbox import Arguments

_Path = Annotated[str, Meta(min_length=1, max_length=4096, description="Absolute, or from the host's home.")]
_Patterns = Annotated[tuple[str, ...], Meta(max_length=100)]


class OnHost(Arguments, frozen=True):
    book: Annotated[str, Meta(max_length=200, description="A host's name, from tty_books.")]


class List(OnHost, frozen=True):
    """List a directory on a host, directories first."""

    path: _Path = "~"
    max_entries: Annotated[int, Meta(ge=1, le=5000)] = 500


class Tree(OnHost, frozen=True):
    """Show the tree under a directory on a host. Links are not followed."""

    path: _Path = "~"
    max_depth: Annotated[int, Meta(ge=1, le=20)] = 3


class Read(OnHost, frozen=True):
    """Read a text file on a host."""

    path: _Path
    offset: Annotated[int, Meta(ge=0, le=2**62, description="In bytes.")] = 0
    max_bytes: Annotated[int, Meta(ge=4, le=1 << 20)] = 262_144


class Write(OnHost, frozen=True):
    """Write a text file on a host, with any missing directories. An existing one is replaced in one step."""

    path: _Path
    content: Annotated[str, Meta(max_length=10_000_000)]
    append: bool = False


class Copy(OnHost, frozen=True):
    """Copy a file or a directory to or from a host. The target is the path of the copy itself, but a file
    goes into a target that is a directory. Files of the same size and time are skipped and others are
    replaced. The same call again continues one that was cut off. Links are copied as links."""

    direction: Literal["upload", "download"]
    local: Annotated[str, Meta(min_length=1, max_length=4096, description="On this machine.")]
    remote: _Path


class Sync(OnHost, frozen=True):
    """Bring a directory on a host up to date from one here, or the reverse, as rsync does. An upload leaves
    out what git ignores, and .git is never synced. A file that is newer at the target is left and named,
    unless `replaceNewer`. `only` and `exclude` are patterns as in a .gitignore."""

    direction: Literal["upload", "download"]
    local: Annotated[str, Meta(min_length=1, max_length=4096, description="On this machine.")]
    remote: _Path
    only: _Patterns = ()
    exclude: _Patterns = ()
    delete: Annotated[bool, Meta(description="What only the target has, unless it is ignored.")] = False
    replace_newer: bool = False
    dry_run: bool = False


class MakeFolder(OnHost, frozen=True):
    """Make a directory on a host, with any missing parents."""

    path: _Path


class Rename(OnHost, frozen=True):
    """Rename or move something on a host. It never overwrites."""

    path: _Path
    to: _Path


class Remove(OnHost, frozen=True):
    """Remove a file, a link or a directory on a host. Links are not followed."""

    path: _Path
    recursive: Annotated[bool, Meta(description="Needed for a directory that is not empty.")] = False
