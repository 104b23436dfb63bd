"""An estimate of what some model calls have cost."""

from dataclasses import dataclass

_SIGNS = {"USD": "$", "CNY": "¥", "EUR": "€", "GBP": "£"}


def money(amount: float, currency: str) -> str:
    figure = f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.{3 if amount >= 0.01 else 4}f}"
    if 0 < amount < 0.0001:
        return f"<{money(0.0001, currency)}"
    return f"{_SIGNS[currency]}{figure}" if currency in _SIGNS else f"{figure} {currency}"


@dataclass(frozen=True, slots=True)
class Cost:
    amounts: tuple[tuple[str, float], ...] = ()
    """By currency."""
    unpriced: int = 0
    """The calls whose price is not known."""

    def __bool__(self) -> bool:
        return bool(self.amounts or self.unpriced)

    def __add__(self, other: "Cost") -> "Cost":
        amounts = dict(self.amounts)
        for currency, amount in other.amounts:
            amounts[currency] = amounts.get(currency, 0) + amount
        return Cost(tuple(sorted(amounts.items())), self.unpriced + other.unpriced)

    @property
    def largest(self) -> float:
        return max((amount for _, amount in self.amounts), default=0)

    def text(self, unknown: str) -> str:
        """The tilde says that it is an estimate."""
        parts = [f"~{money(amount, currency)}" for currency, amount in self.amounts]
        return " + ".join([*parts, unknown] if self.unpriced else parts)

    def as_json(self) -> dict[str, object]:
        """No number stands for a sum of which a part is unknown, or in another currency."""
        if self.unpriced or len(self.amounts) != 1:
            return {"cost": None, "currency": None}
        return {"cost": round(self.largest, 8), "currency": self.amounts[0][0]}


NO_COST = Cost()
