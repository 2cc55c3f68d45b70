"""A browser without a page: it speaks the table's messages over a real WebSocket."""

import json
import time

from websockets.sync.client import connect

from scopa_env import Record
from scopa_table.play.table import new_token
from scopa_table.web.app import COOKIE
from tests.scopa_table.servers import PATIENCE


def open_socket(url, token, origin=None, **headers):
    return connect(
        f"ws{url.removeprefix('http')}socket",
        origin=origin or url.rstrip("/"),
        additional_headers={"Cookie": f"{COOKIE}={token}", **headers},
        proxy=None,
        open_timeout=PATIENCE,
        close_timeout=1,
        max_queue=None,
    ).__enter__()


class Visitor:
    pause = 0  # before each message, for a server with its usual limit on their rate

    def __init__(self, url, token=None, **headers):
        self.token = token or new_token()
        self.socket = open_socket(url, self.token, **headers)
        self.traffic, self.table, self.menu = [], None, None
        self.offer = self.receive("hello")
        self.receive("table")

    def send(self, kind, **fields):
        time.sleep(self.pause)
        self.socket.send(json.dumps({"type": kind, **fields}))

    def receive(self, kind):
        """The next message of a kind. A refusal that was not expected fails the test."""
        while True:
            self.traffic.append(self.socket.recv(PATIENCE))
            message = json.loads(self.traffic[-1])
            if message["type"] == "table":
                self.table, self.menu = message["table"], message.get("menu")
            if message["type"] == kind:
                return message
            assert message["type"] != "refused", message

    def ask(self, kind, **fields):
        """Gives the table once the server has dealt with the message."""
        self.send(kind, **fields)
        return self.catch_up()

    def catch_up(self):
        self.send("ping")
        self.receive("pong")
        return self.table

    def refused(self, kind, **fields):
        self.send(kind, **fields)
        return self.receive("refused")["reason"]

    def wait(self, condition):
        while not condition(self.table):
            self.receive("table")
        return self.table

    def wait_for_turn(self):
        return self.wait(lambda table: table["ways"] or table["stage"] != "playing")

    def wait_past(self, turn):
        return self.wait(lambda table: table["turn"] > turn)

    def move(self, pick=0):
        """The fields of a legal move."""
        card, ways = list(self.table["ways"].items())[pick]
        return {"turn": self.table["turn"], "card": card, "taken": ways[0]}

    def play(self, pick=0):
        return self.ask("play", **self.move(pick))

    def finish_match(self, pick=0):
        """Against bots."""
        while (table := self.wait_for_turn())["stage"] != "over":
            if table["stage"] == "playing":
                self.send("play", **self.move(pick))
                self.wait_past(table["turn"])
            else:
                self.send("next")
                self.wait(lambda table: table["stage"] == "playing")
        return table

    def ways_back(self):
        """The lines of the menu's unfinished matches."""
        self.catch_up()
        return self.menu["unfinished"]

    def board(self):
        self.send("board")
        return self.receive("board")["days"]

    def matches(self, **fields):
        self.send("matches", **fields)
        return self.receive("matches")

    def record(self, **fields):
        self.send("record", **fields)
        return Record.from_json(self.receive("record")["line"])

    def told(self, kind):
        """The reasons in all messages of a kind so far."""
        self.catch_up()
        return [
            message["reason"]
            for message in map(json.loads, self.traffic)
            if message["type"] == kind
        ]

    def close(self):
        self.socket.close()


def names(table):
    return [seat and seat["name"] for seat in table["seats"]]


def seat_friends(friends, game, bot="easy"):
    """At a private table, each in the seat of their place in the list."""
    host, *guests = friends
    invite = host.ask("private", game=game, bot=bot, name="P0")["invite"]
    for number, guest in enumerate(guests, 1):
        guest.ask("join", invite=invite, name=f"P{number}")
    host.ask("start")
    for guest in guests:
        guest.catch_up()
    return friends


def meet_online(strangers, game):
    for number, stranger in enumerate(strangers):
        stranger.ask("online", game=game, name=f"P{number}")
    for stranger in strangers:
        stranger.catch_up()
    return strangers


def play_deal(friends):
    """Of a table without bots."""
    while (table := friends[0].table)["stage"] == "playing":
        mover = friends[table["to_move"]]
        mover.send("play", **mover.move())
        for friend in friends:
            friend.wait_past(table["turn"])
    return table


def next_deal(friends):
    for friend in friends:
        friend.send("next")
    for friend in friends:
        friend.wait(lambda table: table["stage"] == "playing")


def play_match(friends):
    while play_deal(friends)["stage"] != "over":
        next_deal(friends)
