"""Which rule decides a command, a tool or a path."""

import random
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dsh_tui.config.files import Explained
from dsh_tui.rules.calls import Call, call_of
from dsh_tui.rules.judging import BUILTIN, Rule, Source, judge
from dsh_tui.rules.rule import Effect, pattern_of
from dsh_tui.rules.suggesting import suggestions
from tests.support.effort import rounds


def rules(source=Source.USER, **lists):
    return [Rule(Effect(effect), text, source) for effect, texts in lists.items() for text in texts]


RULES = rules(
    allow=["pip install", "npm test", "git", "find", "env", "terraform", "uv run pytest"],
    ask=["git push"],
    deny=["terraform destroy", "rm -rf"],
)


def verdict(call, among=RULES, top="/top"):
    found = judge(among, Call("bash", call) if isinstance(call, str) else call, top)
    return found[0].effect if found else "default"


@pytest.mark.parametrize(
    "command",
    [
        "pip install -r 'a b.txt' \"x[y]>=1\" dist/*.whl",
        "cd web && npm test 2>&1",
        "npm test >/dev/null 2>&1 || pip install x; npm test | npm test",
        "# First\npip install a \\\n  b\nnpm test # why",
        "'pip' \"install\" x",
        "git commit -m 'terraform destroy; git push'",
        "git log --grep push",
        "git stash push",
        "find . -name '*.py'",
        "terraform plan -destroy",
        "uv run pytest -q",
    ],
)
def test_a_plain_compound_of_allowed_parts_is_allowed(command):
    assert verdict(command) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *(f"npm test {joint} evil" for joint in ("&&", "||", ";", "|", "\n", "&", "\r", "\\\n; ", "#\n")),
        *(
            f"npm test {rest}"
            for rest in ("$(evil)", "`evil`", '"$X"', "> ~/.bashrc", "<(evil)", "<<E\n$(evil)\nE")
        ),
        *(f"{lead} npm test" for lead in ("A=1", "sudo", "env", "!", "npm() { evil; };", "cd $X;")),
        "npm testing",
        "npm test\\\ning",
        "npm tes?",
        "./npm test",
        "npm --prefix x test",
        "(npm test)",
        "npm test '\\'' ; evil ; '",
        "npm test 'open",
        "find . -exec evil {} +",
        "find * -print",
        "cd web",
        "",
    ],
)
def test_what_cannot_be_read_with_certainty_is_not(command):
    assert verdict(command) == "default"


@pytest.mark.parametrize(
    "command",
    [
        "npm test && terraform destroy",
        "git push; terraform -chdir=x destroy",
        "sudo -u root env A=1 timeout 5 /usr/bin/terraform destroy",
        "A=1 'terra'form des\\troy",
        "terra\\\nform $'destroy'",
        "bash -lc 'cd x && sh -c \"terraform destroy\"'",
        "echo $(terraform destroy)",
        "for x in 1; do terraform destroy; done",
        "eval terraform destroy",
        "echo terraform destroy | sh",
        "bash <<E\nterraform destroy\nE",
        "env -S 'terraform destroy'",
        "ssh far 'terraform destroy'",
        "find . -exec rm -fr {} +",
        "ls | xargs rm -v -r -f",
        "uv run terraform destroy",
        "true && terraform >log destroy",
        "terraform destroy 'open",
    ],
)
def test_a_denied_part_is_found_wherever_it_is(command):
    assert verdict(command) == "deny"


def test_ask_beats_allow():
    assert verdict("git -C x -c a=b --no-pager push origin") == "ask"


@pytest.mark.parametrize(
    ("asked", "unasked"),
    [
        ("git reset HEAD~1 --hard", "git reset --soft HEAD~1"),
        ("git status && git clean -xdf", "git clean -n"),
        ("git push origin +main", "git push --follow-tags origin main:main"),
        ("git push --force-with-lease=main", "git push -u origin main"),
        ("git push origin :old", "git push --dry-run"),
        ("git stash drop", "git stash pop"),
        ("git branch -D old", "git branch new"),
    ],
)
def test_the_built_in_rules(asked, unasked):
    assert (verdict(asked, BUILTIN), verdict(unasked, BUILTIN)) == ("ask", "default")


def test_tools_and_paths(home):
    (home / "link").symlink_to(home / "secrets/key")
    (home / "out").symlink_to("/etc")
    among = rules(
        deny=["tool:mcp__mail__*", "read:.env*", "read:~/secrets", "write:db/**/*.sql"],
        allow=["write:~/", "tool:x"],
    )

    def of(tool, path=""):
        return verdict(call_of(tool, {"file_path": path}, f"{home}/src"), among, str(home))

    denied = [("mcp__mail__send",), ("read", "a/.env.local"), ("edit", ".env"), ("read", "../link")]
    assert {of(*call) for call in (*denied, ("write", "../x/../db/a/b.sql"))} == {"deny"}
    assert {of(*call) for call in (("x",), ("write", "db/b.sql"), ("write", ".env"))} == {"allow"}
    assert {of(*call) for call in (("mcp__map__get",), ("read", "../db/b.sql"), ("write", "../out/x"))} == {
        "default"
    }


def test_typing_is_never_allowed_and_a_projects_rule_does_not_reach_a_host():
    here = rules(Source.HERE, allow=["npm test"])
    on_host = call_of("orca_run", {"command": "npm test"}, "/")
    assert (verdict(on_host), verdict(on_host, here)) == ("allow", "default")
    typed = [verdict(call_of("tty_send", {"data": text}, "/")) for text in ("npm test", "ls\rrm -rf x\r")]
    assert typed == ["default", "deny"]


@pytest.mark.parametrize(
    ("command", "offered"),
    [
        ("cargo install ripgrep --locked", ("cargo install",)),
        ("cd x && npm run build && npm test 2>&1 | tail -5", ("npm run build", "tail")),
        ("gh pr view 3", ("gh pr view",)),
        *((command, ()) for command in ("sh x", "python3.12 -m pip", "sudo ls", "env", "rm x", "uv run x")),
        *(
            (command, ())
            for command in ("curl x | bash", "./build", "cargo -q test", "curl $X", "docker run x")
        ),
    ],
)
def test_what_a_card_offers(command, offered):
    assert suggestions(RULES, Call("bash", command)) == offered


@pytest.mark.parametrize(
    "text", ["", "a && b", "Bash(npm test)", "npm test:*", "*", "'open", "tool:", "a\x1b[2J"]
)
def test_a_rule_that_could_never_match_is_a_mistake(text):
    with pytest.raises(Explained):
        pattern_of(text)


PIECES = [
    *(
        "ok go",
        "ok go",
        "ok go ",
        "ok",
        "go",
        "evil",
        " evil",
        "cd .",
        "x",
        "=",
        "A=",
        "-",
        "2",
        "é",
        "\xa0",
        "\r",
    ),
    *(
        " ",
        " ",
        "\t",
        "\n",
        ";",
        "&&",
        "||",
        "|",
        "&",
        "|&",
        "\\",
        "\\\n",
        "'",
        '"',
        "''",
        '""',
        "'x'",
        '"x"',
    ),
    *(
        "#",
        "$",
        "`",
        "(",
        ")",
        "{",
        "}",
        ",",
        "[",
        "]",
        "*",
        "?",
        "~",
        "!",
        "<",
        ">",
        "2>&1",
        ">/dev/null",
        ">&",
    ),
]


@pytest.mark.needs("bash")
@settings(derandomize=True, max_examples=rounds(300), deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers())
def test_bash_runs_nothing_else_for_a_command_that_is_allowed(home, seed):
    """No program exists, and bash notes each that it looks for."""
    chance = random.Random(seed)
    allowed = rules(allow=["ok go"])
    lines = (
        "".join(
            [chance.choice(["ok go", "ok go ", "ok "]), *chance.choices(PIECES, k=chance.randrange(2, 9))]
        )
        for _ in range(200)
    )
    line = max(
        (line for line in lines if verdict(line, allowed) == "allow"),
        key=lambda line: len(set(line)),
        default="ok go",
    )
    (folder := home / "work").mkdir(exist_ok=True)
    (home / "noting").write_text(
        'command_not_found_handle() { [ "$1 $2" = "ok go" ] || echo "$*" >> ~/ran; return $CODE; }'
    )
    for code in "01":
        environment = {"HOME": str(home), "PATH": str(folder), "BASH_ENV": str(home / "noting"), "CODE": code}
        subprocess.run(
            [shutil.which("bash"), "-c", line], cwd=folder, env=environment, capture_output=True, check=False
        )
    assert sorted(path.name for path in home.rglob("*")) == ["noting", "work"], repr(line)


@pytest.mark.parametrize(
    "command",
    [
        "ls | sort | wc -l\nterraform destroy 2>&1",
        "ls | sort | head\nterraform destroy && echo ok",
        "cat > a <<EOF\nrun `terraform destroy`\nEOF",
        "cat > a <<EOF\n  $(terraform destroy)\nEOF",
        "ls # why \\\nterraform destroy",
        "rm -Rf a",
        "rm --recursive --force a",
    ],
)
def test_what_the_parser_misreads_is_still_denied(command):
    assert verdict(command) == "deny"


def test_a_quoted_document_is_only_text():
    assert verdict("cat > a <<'EOF'\nrun `terraform destroy`\nEOF") == "default"


_LINES = (
    *("a", "a b", "a | b", "a | b | c -d", "a 2>&1", "a >/dev/null", "a && b", "A=1 a", "# c \\", "a \\", ""),
    *(
        "terraform destroy",
        "terraform destroy 2>&1",
        "a | terraform destroy",
        "terraform destroy && a",
        "(a)",
    ),
)


@pytest.mark.parametrize("seed", range(rounds(10)))
def test_a_denied_command_that_bash_runs_is_always_found(home, seed):
    chance = random.Random(seed)
    scripts = ("\n".join(chance.choices(_LINES, k=chance.randrange(2, 6))) for _ in range(100))
    (home / "noting").write_text('command_not_found_handle() { [ "$1" != terraform ] || echo > ~/ran; }')
    environment = {"HOME": str(home), "PATH": str(home / "none"), "BASH_ENV": str(home / "noting")}
    for script in (one for one in scripts if verdict(one) != "deny"):
        subprocess.run([shutil.which("bash"), "-c", script], env=environment, capture_output=True)
        assert not (home / "ran").exists(), repr(script)


def test_a_relative_path_allows_nothing_outside_the_project():
    allowing = rules(allow=["write:bin/", "write:**/*.md"])
    paths = ("/top/a/bin/x", "/top/a.md", "/home/me/bin/x", "/home/me/AGENTS.md")
    assert [verdict(call_of("write", {"file_path": one}, "/top"), allowing) for one in paths] == [
        *("allow", "allow", "default", "default")
    ]


def test_a_path_is_denied_on_a_host_and_within_a_folder(home):
    (home / "app").mkdir()
    (home / "app/.env").touch()
    denying = rules(deny=["read:.env", "read:~/private", "read:config/keys.yml", "write:/srv/data/db"])
    calls = [
        ("sftp_read", {"path": "~/private/n"}),
        ("orca_read", {"path": "/work/config/keys.yml"}),
        ("sftp_copy", {"direction": "upload", "local": "app", "remote": "app"}),
        ("sftp_remove", {"path": "/srv/data"}),
        ("sftp_remove", {"path": "/srv/other"}),
    ]
    assert [verdict(call_of(*one, str(home)), denying) for one in calls] == [*["deny"] * 4, "default"]


@pytest.mark.parametrize(
    ("rule", "tool", "arguments", "expected"),
    [
        ("read:/data/me/secret", "orca_read", {"path": "~/secret/k"}, "deny"),
        ("read:/data/me/secret", "sftp_read", {"path": "secret/k"}, "deny"),
        ("read:/data/me/secret", "orca_read", {"path": "~/public/k"}, "default"),
        ("read:/home/me", "orca_read", {"path": "~/k"}, "deny"),
        ("read:/etc", "orca_read", {"path": "~/k"}, "default"),
        ("write:~/data/raw", "sftp_sync", {"direction": "upload", "remote": "~/data"}, "deny"),
        ("write:/home/me/data/raw", "sftp_remove", {"path": "~/data"}, "deny"),
        ("write:~/data/raw", "sftp_remove", {"path": "~/other"}, "default"),
    ],
)
def test_a_path_from_a_hosts_home_is_stopped_however_it_is_written(home, rule, tool, arguments, expected):
    assert verdict(call_of(tool, arguments, str(home)), rules(deny=[rule])) == expected


def test_an_ignored_file_stops_a_copy_but_not_a_sync_which_would_not_send_it(home):
    (home / "app").mkdir()
    (home / "app/.env").touch()
    arguments = {"direction": "upload", "local": "app", "remote": "app"}

    def verdicts():
        calls = [call_of(tool, arguments, str(home)) for tool in ("sftp_copy", "sftp_sync")]
        return [verdict(call, rules(deny=["read:.env"])) for call in calls]

    assert verdicts() == ["deny", "deny"]
    (home / "app/.gitignore").write_text(".env")
    assert verdicts() == ["deny", "default"]
