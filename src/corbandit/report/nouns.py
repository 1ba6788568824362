"""A problem's own words: price and customer, quantity and day, bid and auction."""

from typing import NamedTuple


class Nouns(NamedTuple):
    arm: str
    arms: str
    pull: str
    reward: str
    group: str = "group"

    @property
    def a_pull(self) -> str:
        return f"{'an' if self.pull[0] in 'aeiou' else 'a'} {self.pull}"

    @property
    def mean_reward(self) -> str:
        """A column's title, such as "Profit a day"."""
        return f"{self.reward.capitalize()} {self.a_pull}"


_PLAIN = Nouns("arm", "arms", "pull", "reward")
_BY_PROBLEM: dict[str | None, Nouns] = {
    "pricing": Nouns("price", "prices", "customer", "profit", "product"),
    "bidding": Nouns("bid", "bids", "auction", "profit"),
    "shelf_pricing": Nouns("price", "prices", "day", "profit", "product"),
    "stocking": Nouns("quantity", "quantities", "day", "profit", "product"),
}


def nouns_for(problem: str | None, period_days: float = 1) -> Nouns:
    """Stock and shelf prices may go by weeks or months."""
    nouns = _BY_PROBLEM.get(problem, _PLAIN)
    return nouns._replace(pull={1: nouns.pull, 7: "week"}.get(round(period_days), "month"))
