import pytest

from tests.support.terminal import COMMAND, Terminal


@pytest.fixture
def launch(world):
    """Start the installed command in the project."""

    def start(*arguments, size=(80, 24), **environment):
        return Terminal([COMMAND, *arguments], world.environment | environment, world.project, size)

    return start
