"""Finding, archiving and exporting sessions, in the whole app."""

import asyncio
import re
from html.parser import HTMLParser

from dsh_tui.control.session.branches import branches_of
from dsh_tui.demo.model import Reply
from dsh_tui.view.features.sessions.picker import readable
from tests.support.checkpoints import sh
from tests.support.playbook import call
from tests.support.ui import ENTER, ESC, UP, ctrl, window


async def test_forks_are_told_apart_previewed_and_shown_as_a_tree(world):
    sh(world.project, "git init -qb topic")
    world.book.on("try blue", Reply("**Blue** it is."))
    async with window(world, size=(110, 30)) as ui:
        await ui.ask("first")
        await ui.sees("Scripted title")
        root = ui.session_id
        await ui.ask("/clone\rtry blue", "Blue it is.")
        await ui.keys("/clone", ENTER, "try red", ENTER)
        await ui.until(lambda: world.book.heard("try red"))
        await ui.until(lambda: branches_of(ui.app.services.paths, [ui.session_id]))
        await ui.keys("/tree", ENTER)
        await ui.sees("› try blue", "› try red", "Blue it is.", "standard · topic")
        assert [line.index("└") for line in ui.lines if "└" in line] == [4, 6]
        await ui.keys(UP, UP, ENTER)
        await ui.until(lambda: ui.session_id == root)


async def test_two_windows_archive_without_undoing_each_other(world, cli):
    first, second = (cli.json("run", text)["session"] for text in ("one", "two"))
    async with window(world, f"--resume {first[8:16]}", size=(110, 30)) as ui:
        await ui.ready()
        assert ui.session_id == first
        refused = await asyncio.to_thread(cli.json, "session", "archive", first, code=3)
        assert "another tab or window" in refused["error"]
        assert (await asyncio.to_thread(cli.json, "session", "archive", second[:16]))["session"] == second
        await ui.keys("/archive", ENTER)
        await ui.until(lambda: ui.session_id != first)
        assert {one["session"] for one in cli.json("session", "list")["sessions"] if one["archived"]} == {
            first,
            second,
        }
        await ui.keys("/sessions", ENTER)
        await ui.sees("No sessions match", "show archived")
        await ui.keys(ctrl("o"))
        await ui.sees("archived · 1 turn")
        await ui.keys(ctrl("d"))
        await ui.sees("out of the archive")
        await ui.keys(ESC)
    assert [one["archived"] for one in cli.json("session", "list")["sessions"]] == [False, True]
    assert "Several sessions" in cli.json("session", "read", "sess", code=3)["error"]
    assert cli("session", "unarchive", first) == 0
    assert cli.json("session", "send", first[8:16], "--text", "back")["text"] == "ok"


async def test_a_renamed_directory_keeps_its_sessions(world, cli):
    (world.home / "taken").mkdir()
    async with window(world) as ui:
        await ui.ask("first")
        first = ui.session_id
        for name, said in (("taken", "exists already"), ("better", "is now ~/better")):
            await ui.keys(f"/workspace rename {name}", ENTER, "1", ENTER)
            await ui.sees(said)
    world.book.on("write", call("write", file_path="made.txt", content="x"))
    assert cli.json("run", "--continue", "--workspace", world.home / "better", "write")["session"] == first
    assert (world.home / "better/made.txt").exists()


async def test_an_html_export_holds_text_as_text_and_loads_nothing(world):
    hostile = "<script>x</script> ![i](https://a.test/i.png) [j](javascript:x) <img src=//a.test>"
    reply = f"**Done** {hostile} scripted-model-key\n\n```py\nimport os\n```\n\n```\n</pre><iframe>\n```"
    world.book.on("<b>go", call("write", file_path="<i>.txt", content=hostile), Reply(reply))
    async with window(world) as ui:
        await ui.ask("<b>go", "import os")
        await ui.keys("/export out.html", ENTER)
        await ui.sees("out.html")
    text = (world.project / "out.html").read_text()
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(text)
    assert not {"script", "img", "iframe", "link", "i"} & {tag for tag, _ in tags}
    assert [given["href"] for tag, given in tags if tag == "a"] == ["https://a.test/i.png"]
    assert not re.search(r"url\(|@import|scripted-model-key", text)
    for part in (
        "<strong>Done</strong>",
        "&lt;b&gt;go",
        "<pre>&lt;script&gt;",
        '<span class="kn">import',
    ):
        assert part in text


def test_a_snippet_is_plain_words():
    assert (
        readable('write {"file_path":"a.py","content":"say \\"hi\\"\\n## **Now**"}')
        == 'write a.py say "hi" Now'
    )
