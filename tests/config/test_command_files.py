import subprocess

import pytest

from dsh_tui.config.command_files import Prompt, find_commands
from tests.support.other_agents import write


@pytest.mark.parametrize(
    ("body", "typed", "sent"),
    [
        ("Fix $ARGUMENTS now", 'a "b c"', 'Fix a "b c" now'),
        ("$2, $1, $3.", 'a "b c"', "b c, a, $3."),
        ("Under $5 a month", "for my app", "Under $5 a month\n\nfor my app"),
        ("$1: awk '{print $0}'", "a b", "a: awk '{print $0}'\n\nb"),
        ("$1 $2 $3", r"don't Bob's C:\a", r"don't Bob's C:\a"),
        ("$FILE, $FOCUS, $HOME $$5", 'FILE=a.py FOCUS="x y"', "a.py, x y, $HOME $5"),
        ("$0 then $1", "a b", "a then b"),
        ("$ARGUMENTS[1]", "a b", "b\n\na"),
        ("It costs $5.00", "more", "It costs $5.00\n\nmore"),
        ("$1 $2", "$2 it's", "$2 it's"),
    ],
)
def test_arguments(body, typed, sent):
    assert Prompt(body, typed).text({}) == sent


def test_an_argument_is_never_shell_code(home):
    prompt = Prompt("!`echo $1 $ARGUMENTS`", "'$(touch ran)' !`touch ran`")
    [line] = prompt.shell_lines
    done = subprocess.run(
        prompt.argv_for(line), env=prompt.variables, cwd=home, capture_output=True, text=True
    )
    assert (done.stdout.split()[:2], list(home.iterdir())) == (["$(touch", "ran)"], [])


def test_front_matter_as_people_write_it_and_the_first_folder_wins(home):
    write(home / "a/Fix It.MD", "\ufeff---\r\ndescription: 'Mend: it'\r\nargument-hint: [a] [b]\r\n---\r\nGo")
    write(home / "a/git/pr.md", "---\ndescription: >\n  Open a\n  request\nallowed-tools:\n- Bash\n---\nGo")
    write(home / "b/pr.md", "Hidden")
    write(home / "b/plain.md", "# Its heading\nGo")
    assert {
        one.name: (one.description, one.usage) for one in find_commands([home / "a", home / "b"]).values()
    } == {
        "fix-it": ("Mend: it", "[a] [b]"),
        "pr": ("Open a request", ""),
        "plain": ("Its heading", ""),
    }
