import re

from scopa_env import GAMES
from scopa_table.bots.roster import LEVELS
from tests.helpers import ROOT

PACKAGE = ROOT / "scopa_table"


def found(pattern, files):
    texts = (path.read_text(encoding="utf-8") for path in PACKAGE.rglob(files))
    return {key for text in texts for key in re.findall(pattern, text, re.M)}


def keys(language):
    return found(r"^  (\w+):", f"static/js/texts/{language}.js")


def test_both_languages_have_the_same_texts():
    assert keys("en") == keys("it") != set()


def test_there_is_a_text_for_each_refusal_and_for_each_key_that_the_page_names():
    refusals = found(r'(?:Refusal\(|reason=|_notify\(room, )"(\w+)"', "*.py")
    named = found(r'\b(?:t|button|mainButton|notify)\("(\w+)"', "static/js/**/*.js")
    assert {"illegal", "storage"} <= refusals
    assert "stand_in" in named
    assert {*refusals, *named, *GAMES, *LEVELS} - keys("en") == set()
