"""The person's own prices, from `[prices."MODEL-ID"]` in the settings."""

from pathlib import Path
from typing import Annotated

import msgspec

from dsh_tui.config.files import Problem, Table, lower_keys, problem

_Rate = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For a million tokens. Without a price of its own, a cached token costs as much as any input."""

    input: _Rate
    output: _Rate
    cache_read: _Rate | None = None
    cache_write: _Rate | None = None
    currency: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z]{3}\Z")] = "USD"


def read_prices(path: Path, section: Table, problems: list[Problem]) -> dict[str, Price]:
    """By the model's id, in lower case."""
    prices = {}
    for model, values in section.items():
        try:
            given = lower_keys(values) if isinstance(values, dict) else values
            prices[model.lower()] = msgspec.convert(given, Price, strict=False)
        except msgspec.ValidationError:
            problems.append(problem("cost.bad_price", path, name=f"prices.{model}"))
    return prices
