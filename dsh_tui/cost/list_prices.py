"""A model's list prices for one day. Its own process looks them up, as the library takes 30 MB."""

import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeAlias

import msgspec

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

DAY_SECONDS = 86_400
_SLOT_SECONDS = 1800
"""Some prices change with the time of day."""

Tiers: TypeAlias = list[tuple[int, float]]
"""Each rate, for a million tokens, with the size of input above which it applies."""
Schedule: TypeAlias = list[list[Tiers]]
"""For each half hour: input, output, cache reads and cache writes. Empty for an unknown model."""


def cost_by(schedule: Schedule, time: float, tokens: tuple[int, int, int, int]) -> float | None:
    """In dollars."""
    if not schedule:
        return None
    size = sum(tokens) - tokens[1]
    slot = schedule[int(time % DAY_SECONDS // _SLOT_SECONDS)]
    rates = (next(rate for above, rate in reversed(tiers) if size > above) for tiers in slot)
    return sum(count * rate for count, rate in zip(tokens, rates, strict=True)) / 1e6


def look_up(provider: str, model: str, day: int) -> Schedule:
    """By the provider too, as a model of that name on someone's own server costs something else."""
    from genai_prices import Usage, calc_price

    try:
        found = calc_price(Usage(), model, provider_id=provider.removesuffix("-official")).model
    except LookupError:
        return []
    starts = range(day * DAY_SECONDS, (day + 1) * DAY_SECONDS, _SLOT_SECONDS)
    slots = [_rates(found.get_prices(datetime.fromtimestamp(start + 1, UTC))) for start in starts]
    return slots if all(slots) else []


def _rates(price: "ModelPrice") -> list[Tiers]:
    from genai_prices.types import TieredPrices

    if price.input_mtok is None or price.output_mtok is None:
        return []
    cached = [
        price.input_mtok if one is None else one for one in (price.cache_read_mtok, price.cache_write_mtok)
    ]
    return [
        [(-1, float(one.base)), *((tier.start, float(tier.price)) for tier in one.tiers)]
        if isinstance(one, TieredPrices)
        else [(-1, float(one))]
        for one in (price.input_mtok, price.output_mtok, *cached)
    ]


if __name__ == "__main__":
    asked = msgspec.json.decode(sys.stdin.buffer.read(), type=tuple[str, str, int])
    sys.stdout.buffer.write(msgspec.json.encode(look_up(*asked)))
