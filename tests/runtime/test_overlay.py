import re
import subprocess

from deepseek_harness_runtime import bundled_runtime_path

from dsh_tui.runtime.launch import OVERLAY, TESTED_VERSION


def dsh(world, *arguments):
    return subprocess.check_output([bundled_runtime_path(), *arguments], env=world.environment, text=True)


def test_the_overlay_names_only_rows_that_exist_and_every_browser_row(world):
    rows = set(
        re.findall(r"^- id: (\S+)", dsh(world, "--profile", "web", "--dump-default-config"), re.MULTILINE)
    )
    ours = set(re.findall(r"^- \{id: ([\w-]+)", OVERLAY.read_text(), re.MULTILINE))
    assert ours <= rows
    assert {row for row in rows if row.startswith("ui-")} <= ours


def test_the_bundled_build_is_the_tested_one(world):
    assert dsh(world, "--version").strip() == TESTED_VERSION
