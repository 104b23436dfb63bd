"""Fixtures for `tests/` and `e2e/`. No test sees the user's home, settings or keys."""

import os
import shutil

import pytest

from dsh_tui.demo.model import ScriptedModel
from tests.support.parts import NotingServices
from tests.support.playbook import Playbook
from tests.support.scripts import background_of
from tests.support.sshd import SSHD, openssh
from tests.support.world import World

_PASSED_ON = ("PATH", "PIP_", "SSL_CERT_", "PYTEST_", "COV_")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that needs a missing program")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): skip unless these programs are installed")


def _need(config, *programs):
    if missing := [name for name in programs if shutil.which(name) is None]:
        (pytest.fail if config.getoption("--no-skips") else pytest.skip)(f"needs {', '.join(missing)}")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        _need(item.config, *marker.args)


@pytest.fixture(scope="session")
def unpack_cache(tmp_path_factory):
    """DSH unpacks 80 MB on its first start. Once is enough."""
    return tmp_path_factory.mktemp("unpacked")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, unpack_cache):
    for name in [name for name in os.environ if not name.startswith(_PASSED_ON)]:
        monkeypatch.delenv(name)
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    values = {"HOME": folder, "LANG": "C.UTF-8", "TZ": "UTC", "PKG_NATIVE_CACHE_PATH": unpack_cache}
    # So that DSH compiles its code once, and not at each start.
    values["NODE_COMPILE_CACHE"] = unpack_cache / "compiled"
    for name, value in values.items():
        monkeypatch.setenv(name, str(value))
    return folder


@pytest.fixture
def world(home):
    book = Playbook()
    with ScriptedModel(book) as model:
        world = World(home, book, model)
        yield world
        world.open_gates()


@pytest.fixture
def offline(home):
    """A world without a model, for a window whose DSH never starts."""
    return World(home)


@pytest.fixture
async def services(home):
    services = NotingServices()
    yield services
    await services.stop_work()
    assert services.exit is None


@pytest.fixture
def cli(world):
    """Any background host is stopped afterwards."""
    with background_of(world.environment, world.project) as cli:
        yield cli
        world.open_gates()


@pytest.fixture
def sshd(home, pytestconfig):
    """Not yet in the SSH configuration."""
    _need(pytestconfig, SSHD, "ssh", "tmux")
    with openssh(home.parent / "far", home) as server:
        yield server


@pytest.fixture
def far(sshd):
    return sshd.name_it("far")
