import logging

import pytest

from dsh_tui.config.logs import Secrets, start_logging


@pytest.fixture
def log(home):
    secrets, root = (
        Secrets({"MY_API_KEY": "from-the-environment", "EDITOR": "some-editor"}),
        logging.getLogger(),
    )
    handlers, level = root.handlers[:], root.level
    secrets.add("typed-in-later")
    start_logging(home / "logs" / "a.log", secrets)
    yield home / "logs" / "a.log"
    root.handlers[0].close()
    root.handlers[:], root.level = handlers, level
    logging.captureWarnings(False)


def test_secrets_stay_out_of_messages_and_tracebacks(log):
    error = ValueError("typed-in-later sk-abcdefgh12 http://h/?token=abc")
    logging.error("from-the-environment some-editor", exc_info=error)
    assert "[secret] some-editor\nValueError: [secret] [secret] http://h/?token=[secret]" in log.read_text()
    assert log.stat().st_mode & 0o077 == 0


def test_the_log_rotates(log):
    for _ in range(50):
        logging.info("x" * 100_000)
    assert sorted(path.name for path in log.parent.iterdir()) == ["a.log", "a.log.1", "a.log.2"]
