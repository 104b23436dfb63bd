"""The package as users get it, run away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.terminal import Terminal

CHECKOUT = Path(__file__).parent.parent


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


@pytest.mark.needs("bwrap", "git")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_runs_the_demo(world, source):
    copy, prefix, scratch = world.home / "copy", world.home / "venv", world.home / "tmp"
    shutil.copytree(
        CHECKOUT, copy, ignore=shutil.ignore_patterns(".venv", ".git", ".*_cache", ".hypothesis", "dist")
    )
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", cwd=copy)
        [package] = (copy / "dist").glob("*.whl")
    else:
        run("git", "init", "-q", cwd=copy)
        run("git", "add", ".", cwd=copy)
        run(
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "commit",
            "-qm",
            "All",
            cwd=copy,
        )
        package = f"git+file://{copy}"
    # The dependencies are borrowed from this environment, so that the test needs no network.
    venv.create(prefix)
    [packages] = prefix.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(prefix / "bin/python", "-m", "pip", "install", "-q", *offline, package, cwd=world.home)
    assert (packages / "dsh_tui/data/keymaps/cc.toml").is_file()
    shutil.rmtree(copy)

    scratch.mkdir()
    environment = {
        name: value for name, value in world.environment.items() if not name.startswith("DEEPSEEK")
    }
    command = [prefix / "bin/dsh-tui", "--demo", "fix it"]
    with Terminal(command, environment | {"TMPDIR": str(scratch)}, world.project, (100, 50)) as tui:
        tui.sees("scripted model", "Allow this command with full access?")
        tui.choose("1")
        tui.sees("The fixed package is in ~/lib.")
        tui.say("/diff")
        tui.sees("Changes since the last commit", "CHANGELOG.md")
        [installed] = scratch.glob("*/lib/fetchkit/retry.py")
        assert "clock.sleep" in installed.read_text()
        tui.send("\x03")
        tui.sees("The fixed package")
        tui.quit()
    assert list(scratch.iterdir()) == []
    assert not (world.home / ".dsh").exists()
