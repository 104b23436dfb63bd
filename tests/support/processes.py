"""Looking at real processes. Any of them may end between two looks, as a window's `git` often does."""

import contextlib

import psutil


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def children_where(parent, is_wanted, *, recursive=False):
    """Leaves out those that have ended, also while they were looked at."""
    found = []
    for child in parent.children(recursive=recursive):
        with contextlib.suppress(psutil.NoSuchProcess):
            if is_wanted(child) and not is_gone(child):
                found.append(child)
    return found


def children_named(parent, name):
    """At any depth."""
    return children_where(parent, lambda child: child.name().startswith(name), recursive=True)


def runtimes_of(parent):
    """Each DSH that it has started."""
    return children_where(parent, lambda child: "--profile" in child.cmdline())
