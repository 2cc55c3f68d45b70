"""The browsers that are connected, and the news that waits for those that are not."""

from typing import Any

from scopa_table.play.clock import now
from scopa_table.play.limits import Limits
from scopa_table.web.client import Client


class Audience:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.clients: dict[str, set[Client]] = {}
        self._news: dict[str, tuple[float, dict[str, Any]]] = {}

    def __contains__(self, browser: str) -> bool:
        return browser in self.clients

    def add(self, client: Client) -> None:
        self.clients.setdefault(client.browser, set()).add(client)

    def remove(self, client: Client) -> None:
        self.clients[client.browser].remove(client)
        if not self.clients[client.browser]:
            del self.clients[client.browser]

    def send(self, browser: str, kind: str, **fields: object) -> None:
        for client in self.clients.get(browser, ()):
            client.send(kind, **fields)

    def explain(self, browser: str, reason: str, game: str) -> None:
        """Say why a seat was lost: now, or if the browser comes back soon."""
        self._news[browser] = now(), {"reason": reason, "game": game}
        if browser in self:
            self.catch_up(browser)
        elif len(self._news) > self._limits.connections:
            del self._news[next(iter(self._news))]

    def catch_up(self, browser: str) -> None:
        if browser in self._news:
            time, news = self._news.pop(browser)
            if now() < time + self._limits.idle:
                self.send(browser, "unseated", **news)

    def forget(self, browser: str) -> None:
        self._news.pop(browser, None)
