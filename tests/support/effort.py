"""How long a test with random input goes on."""

import os

QUICK = "PYTEST_QUICK"


def rounds(full):
    """A tenth under `make quick`."""
    return full // 10 if QUICK in os.environ else full
