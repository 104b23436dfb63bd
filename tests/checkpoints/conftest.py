import pytest

from tests.support.checkpoints import Agent


@pytest.fixture
def root(home):
    (folder := home / "project").mkdir()
    return folder


@pytest.fixture
def agent(root):
    return Agent(root)
