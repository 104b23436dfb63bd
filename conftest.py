"""Fixtures for `tests/` and `e2e/`. No test sees the user's home, settings or keys."""

import contextlib
import gc
import os
import shutil
import time

import pytest

from dsh_tui.demo.model import ScriptedModel
from tests.support.effort import QUICK
from tests.support.parts import NotingServices
from tests.support.playbook import Playbook
from tests.support.remote import save
from tests.support.scripts import background_of
from tests.support.shared_dsh import SharedDsh
from tests.support.slurm import PROGRAMS as SLURM_PROGRAMS
from tests.support.slurm import cluster
from tests.support.sshd import SSHD, openssh
from tests.support.world import World

_PASSED_ON = ("PATH", "PIP_", "SSL_CERT_", "PYTEST_", "COV_", "TEXTUAL_SNAPSHOT_")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that needs a missing program")
    parser.addoption("--quick", action="store_true", help="leave out what needs DSH or a server")


def pytest_configure(config):
    if config.getoption("--quick"):
        os.environ[QUICK] = "1"
    config.addinivalue_line("markers", "needs(*programs): skip unless these programs are installed")
    config.addinivalue_line("markers", "shares_dsh: its windows use the DSH of tests/support/shared_dsh.py")
    config.addinivalue_line("markers", "own_dsh: an exception in a module that shares one")
    config.addinivalue_line("markers", "server: it starts a server without a fixture, such as tmux's")


def pytest_collection_modifyitems(config, items):
    def is_quick(item):
        return not ({"world", "sshd"} & set(item.fixturenames) or item.get_closest_marker("server"))

    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)


def pytest_xdist_auto_num_workers():
    """Tests spend a good part of their time waiting."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    # What has been imported stays, and the collector need not walk it after every window.
    gc.freeze()


def _need(config, *programs):
    if missing := [name for name in programs if shutil.which(name) is None]:
        (pytest.fail if config.getoption("--no-skips") else pytest.skip)(f"needs {', '.join(missing)}")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        _need(item.config, *marker.args)


def _environment(home, unpack_cache):
    return {
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "PKG_NATIVE_CACHE_PATH": str(unpack_cache),
        # So that DSH compiles its code once, and not at each start.
        "NODE_COMPILE_CACHE": str(unpack_cache / "compiled"),
    }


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
    for name, value in _environment(folder, unpack_cache).items():
        monkeypatch.setenv(name, value)
    time.tzset()
    return folder


@pytest.fixture(scope="session")
def shared_dsh(tmp_path_factory, unpack_cache):
    home = tmp_path_factory.mktemp("shared")
    passed_on = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)}
    with SharedDsh().running(home, passed_on | _environment(home, unpack_cache)) as shared:
        yield shared


@pytest.fixture
def world(home, request, monkeypatch):
    book = Playbook()
    with contextlib.ExitStack() as stack:
        if request.node.get_closest_marker("shares_dsh") and not request.node.get_closest_marker("own_dsh"):
            shared = request.getfixturevalue("shared_dsh")
            shared.book = book
            model = shared.model
            monkeypatch.setattr("dsh_tui.cli.window.LocalBackend", shared.backend)
        else:
            model = stack.enter_context(ScriptedModel(book))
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
def slurm(far, pytestconfig):
    """The saved host `cluster`."""
    _need(pytestconfig, *SLURM_PROGRAMS)
    save("hosts", '[hosts.cluster]\nhost = "far"\nscheduler = "slurm"\ncpus = 2\ntime = "10"')
    with cluster() as running:
        running.asked = running.serve(far)
        yield running


@pytest.fixture
def far(sshd):
    return sshd.name_it("far")
