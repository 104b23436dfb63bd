"""What we predict is what the real runtime gives the model."""

import contextlib
import random
import re
import shutil

from dsh_tui.control.features.instructions.wording import rules_of
from dsh_tui.instructions.rules import Rules
from dsh_tui.instructions.survey import State, survey
from dsh_tui.runtime.backend import LocalBackend
from dsh_tui.runtime.launch import Launcher
from tests.support.remote import eventually

NAMES = ("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md")


def write(path, chance):
    size = chance.choice([0, 50, 50, 900, 20_000, 33_000, 70_000])
    text = "".join(chance.choices(["word ", "é", "中文", "🙂", "\r\n", "</system-reminder>"], k=size // 5))
    match chance.choices(range(10), [8, 4, 1, 1, 1, 1, 0.5, 0.5, 1, 1])[0]:
        case 1:
            path.write_text(
                "".join(chance.choices(["", " ", "\ufeff", "\x1c", "\n"], k=2)).join(["", "same", ""])
            )
        case 2:
            path.write_bytes(chance.choice([b"caf\xe9", "wide".encode("utf-16-le"), b"x" * 9000 + b"\0"]))
        case 3:
            path.write_text(text, encoding="utf-8-sig")
        case 4:
            path.with_name(f"{path.name}.disabled").write_text(text)
        case 5:
            path.symlink_to(chance.choice(["nowhere", *NAMES]))
        case 6:
            path.write_text("x" * (2**20 + chance.randint(0, 1)))
        case 7:
            path.mkdir()
        case _:
            path.write_text(text)


def plant(home, number):
    chance, homes = random.Random(number), [home / ".dsh", home / ".agents"]
    top = chance.choice([home / f"tree{number}"] * 5 + homes)
    folders = [top]
    for name in chance.choices(["src", "user-global", "目录"], k=chance.randint(0, 3)):
        folders.append(folders[-1] / name)
    for old in (
        one
        for folder in homes
        for pattern in ("*.md*", ".git", "src", "user-global", "目录")
        for one in folder.glob(pattern)
    ):
        shutil.rmtree(old) if old.is_dir() and not old.is_symlink() else old.unlink()
    for folder in (*folders, *homes):
        folder.mkdir(exist_ok=True)
    for folder in chance.sample(folders, min(len(folders), chance.randint(0, 2))):
        (folder / ".git").mkdir() if chance.random() < 0.5 else (folder / ".git").touch()
    for path in dict.fromkeys(
        [*(one / NAMES[0] for one in homes), *(one / name for one in folders for name in NAMES)]
    ):
        if chance.random() < 0.5:
            write(path, chance)
    return folders[-1]


def received(request):
    blocks = [
        block
        for message in request.body["messages"]
        if isinstance(message["content"], list)
        for block in message["content"]
    ]
    return next((block["text"] for block in blocks if "\nInstructions from: " in block.get("text", "")), "")


async def test_the_prediction_is_what_the_model_receives(world):
    host, seen = LocalBackend(Launcher(world.environment, world.project)), set()
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(host.close)
        stack.push_async_callback((api := await host.connect()).connection.close)
        rules = await rules_of(api, "")
        assert (rules, await rules_of(api, "minimal")) == (Rules(65_536), Rules(0))
        for number in range(45):
            found = survey(directory := plant(world.home, number), world.environment, rules)
            if number % 3 == 0 and (read := [one for one in found.files if one.state is State.ACTIVE]):
                # To the last byte of the budget, or one either side.
                with read[-1].path.open("a") as file:
                    file.write("x" * (rules.budget - found.used + number // 3 % 3 - 1))
                found = survey(directory, world.environment, rules)
            await api.prompt(await api.create_session(str(directory)), str(number), "hello", steer=False)
            await eventually(lambda count=number + 1: len(world.book.requests) == count)
            text, cut = received(world.book.requests[-1]), [one.kept for one in found.files if one.kept]
            assert len(text.encode()) == found.used, number
            assert re.findall(r"^Instructions from: (.*)", text, re.MULTILINE) == [
                one.label for one in found.files if one.share
            ]
            assert list(map(int, re.findall(r"truncated .* to (\d+) bytes", text))) == cut
            seen |= {one.state for one in found.files} | {found.used}
    assert seen >= {*State, rules.budget}
