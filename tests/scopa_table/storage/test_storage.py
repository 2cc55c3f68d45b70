import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from scopa_env import InputError, read_records
from scopa_table.storage import database
from scopa_table.storage.database import export
from tests.helpers import SAMPLES
from tests.scopa_table.servers import DAY, stored
from tests.scopa_table.visitors import names, seat_friends

FILE = Path("data", database.FILE)
# Ada's daily score and her hand, the score of B and C, and that of E and F.
FACTS = {
    "table_v3_running": (50, ["4S", "9S"], [1, 2], [11, 5]),
    "table_v4": (40, ["1C", "6D"], [1, 3], [11, 1]),
}


@pytest.fixture
def sample():
    """Ada ("A" * 32) has finished a daily match, and Bruno ("B" * 32) is in one of Scopone."""
    FILE.parent.mkdir()
    shutil.copyfile(SAMPLES / "table_v1.sqlite", FILE)


def execute(statement):
    with closing(sqlite3.connect(FILE)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize(("version", "level"), [(1, "medium@1"), (2, "hard@2")])
def test_a_stored_match_keeps_its_level(version, level):
    FILE.parent.mkdir()
    shutil.copyfile(SAMPLES / f"table_v{version}.sqlite", FILE)
    with stored("data") as store:
        assert store.open_tables()[-1].level == level


@pytest.mark.usefixtures("sample")
def test_a_database_of_version_1_opens_and_its_match_goes_on(serve, visit):
    server = serve()
    bruno = visit(server, "B" * 32)
    assert (bruno.table["game"], bruno.table["turn"]) == ("scopone", 8)
    bruno.finish_match()
    with stored("data") as store:
        [row] = store.board(DAY, "")["rows"]
    assert (row["name"], row["score"]) == ("Ada", 70)
    assert export(Path("data"), Path("all.jsonl")) == 2
    daily, scopone = read_records("all.jsonl")
    assert (daily.players, scopone.rules.game) == (("human:Ada", "medium"), "scopone")
    assert tuple(daily.deals[0].deck) == server.hall.dealer.deck(daily.rules, DAY, 0)


@pytest.mark.parametrize("name", ["table_v1_friends", "table_v3"])
def test_a_stored_server_opens_with_its_matches_scores_and_invites(serve, visit, name):
    """Ada has finished the day's match and begun another, and Elsa has put hers down.

    Bruno and Carla play Scopone, and Dario waits for a friend. Version 1 is as 0.1.0 wrote it,
    and in version 3 the matches have been put away.
    """
    FILE.parent.mkdir()
    shutil.copyfile(SAMPLES / f"{name}.sqlite", FILE)
    serve().close()
    server = serve()
    ada, bruno, carla, dario, elsa = (visit(server, letter * 32) for letter in "ABCDE")
    for visitor in ada, bruno, carla:
        if not visitor.table:
            visitor.ask("resume", id=visitor.menu["unfinished"][0]["id"])

    [row], [finished] = ada.board()[0]["rows"], ada.matches()["rows"]
    assert (row["name"], row["score"], row["you"]) == ("Ada", 40, True)
    assert list(ada.record(id=finished["id"]).deals[-1].score) == finished["score"]
    assert ada.table["turn"] == 3
    ada.finish_match()
    assert len(ada.matches()["rows"]) == 2
    assert elsa.ask("resume", id=elsa.menu["unfinished"][0]["id"])["turn"] == 2
    carla.catch_up()
    assert carla.play()["turn"] >= 2
    assert visit(server).ask("join", invite=bruno.table["invite"], name="Late")["seat"] == 2
    assert visit(server).ask("join", invite=dario.table["invite"], name="Friend")["seat"] == 1


@pytest.mark.parametrize("name", ["table_v3_running", "table_v4"])
def test_a_server_that_was_stopped_at_every_stage_goes_on_from_there(serve, visit, name):
    """The first is as 0.2.0 wrote it, and the second as 0.3.0 did.

    Ada has finished the day's match and plays another. B and C read a deal's points, and Dario
    waits for a friend. E and F met online, and their match is over. So is that of G, who wants to
    play again, and H. I plays Scopone, which J has left. In version 4, K has taken J's seat,
    X has freed that of Y, and W has given up a match with V.
    """
    FILE.parent.mkdir()
    shutil.copyfile(SAMPLES / f"{name}.sqlite", FILE)
    serve().close()
    server = serve()
    ada, b, c, dario, e, f, g, h, i, j = (visit(server, letter * 32) for letter in "ABCDEFGHIJ")

    [row] = ada.board()[0]["rows"]
    stored_facts = (row["score"], ada.table["hand"], b.table["score"], e.table["score"])
    assert stored_facts == FACTS[name]
    ada.finish_match()
    assert len(ada.matches()["rows"]) == 2
    assert b.table["seats"][0]["ready"] == (name == "table_v4")
    b.ask("next")
    c.send("next")
    assert c.wait(lambda table: table["stage"] == "playing")["deal"] == 2
    assert visit(server).ask("join", invite=dario.table["invite"], name="Friend")["seat"] == 1
    e.ask("again")
    assert names(f.ask("again")) == ["Elsa", "Fabio"]
    assert g.catch_up()["held_for"] == {"1": "P1"}
    assert names(h.ask("again")) == ["P0", "P1"]
    assert j.ask("resume", id=j.ways_back()[0]["id"], name="J")["id"] == i.table["id"]
    if name == "table_v4":
        assert j.table["seat"] == 2
        assert server.hall.rooms[i.table["id"]].table.former[0].turns == (1,)
        assert visit(server, "X" * 32).table["held_for"] == {}
        v, w = (visit(server, letter * 32) for letter in "VW")
        v.ask("resume", id=v.ways_back()[0]["id"])
        assert w.ways_back() == []


@pytest.mark.usefixtures("sample")
def test_an_upgrade_that_fails_changes_nothing(serve):
    execute("UPDATE tables SET content = '{}' WHERE finished NOT NULL")
    with pytest.raises(InputError, match=r"damaged.*Restore a backup"):
        serve()
    with closing(sqlite3.connect(FILE)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (1,)
        assert len(connection.execute("SELECT * FROM tables").description) == 4


@pytest.mark.usefixtures("sample")
def test_an_export_overwrites_nothing():
    Path("mine.jsonl").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        export(Path("data"), Path("mine.jsonl"))
    assert Path("mine.jsonl").read_text() == "mine"
    with pytest.raises(InputError, match="Cannot write nowhere/mine"):
        export(Path("data"), Path("nowhere/mine.jsonl"))


def test_a_running_match_is_not_exported(server, visit):
    visit(server).ask("daily", name="Ada")
    with pytest.raises(InputError, match="no finished match"):
        export(server.folder, Path("all.jsonl"))
    assert not Path("all.jsonl").exists()


@pytest.mark.usefixtures("sample")
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: execute("PRAGMA user_version = 5"), "has version 5.*Upgrade"),
        (lambda: execute("PRAGMA application_id = 7"), "not a database of scopa-table"),
        (lambda: FILE.write_text("my notes"), "not a database of scopa-table"),
        (lambda: FILE.write_bytes(FILE.read_bytes()[:6000]), "damaged.*Restore a backup"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(serve, spoil, message):
    spoil()
    before = FILE.read_bytes()
    with pytest.raises(InputError, match=message):
        serve()
    assert FILE.read_bytes() == before


def test_one_folder_serves_one_server(server, serve):
    with pytest.raises(InputError, match="Another scopa-table is using"):
        serve(server.folder)


def test_a_move_that_cannot_be_stored_is_refused_and_can_be_made_later(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    with closing(sqlite3.connect(FILE)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert ada.refused("play", **ada.move()) == "storage"
        assert bruno.catch_up()["turn"] == 0
    assert ada.play()["turn"] == 1


def test_a_finished_match_is_kept_after_its_table_has_closed(server, visit):
    visitor = visit(server)
    visitor.ask("solo", game="scopa", bot="easy")
    visitor.finish_match()
    visitor.ask("leave")
    assert export(server.folder, Path("all.jsonl")) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_only_its_owner_can_read_the_database():
    with database.writing(FILE.parent):
        assert FILE.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_copy_is_kept_before_an_upgrade_and_only_then(version):
    FILE.parent.mkdir()
    shutil.copyfile(SAMPLES / f"table_v{version}.sqlite", FILE)
    with closing(sqlite3.connect(FILE)) as old:
        before = list(old.iterdump())
    for _ in range(2):
        with database.writing(FILE.parent):
            [copy] = FILE.parent.glob("table-*.sqlite")
    with closing(sqlite3.connect(copy)) as kept:
        assert (list(kept.iterdump()), kept.execute("PRAGMA user_version").fetchone()) == (
            before,
            (version,),
        )
