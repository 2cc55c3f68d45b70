"""Reads the move that a language model's reply chooses, in English or Italian.

A reply is cut into sentences. Some are *statements* of a choice, such as "Move: 2", "I play 7C" or
a bare "7C", and the rest are reasoning. Each statement allows some of the legal moves. The reply
is accepted only if those that count leave exactly one.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from scopa_env.errors import InputError
from scopa_env.game.cards import Card, Move, abbreviated
from scopa_env.game.snapshot import Cards
from scopa_env.game.text.wording import sentences_in

MAX_REPLY = 200_000
"""The most characters in a reply that `View.parse_move` reads, 200,000."""
# A longer sentence is reasoning.
_MAX_STATEMENT = 600


class BadReply(InputError):
    """A reply chooses no single legal move. Its arguments are a key of the wording, and a value."""

    def reason(self, language: str) -> str:
        return sentences_in(language)[self.args[0]].format(*self.args[1:])

    def __str__(self) -> str:
        return f"{self.reason('en')} Give one legal move, by its number or as in '7C takes 3S 4B'."


def _words(text: str) -> str:
    """A pattern for any of some words. An underscore stands for a space."""
    return rf"\b(?:{'|'.join(text.split()).replace('_', ' ')})\b"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


# A letter stands for a rank only in capitals or before a sign, since "as" and "ad" are words.
_CARD = r"(?<!\w)(?:(?:10|[1-9AFCRJQK]) ?[♦♥♠♣]|(?:10|[1-9])[DCSB]\b|(?-i:[AFCRJQK][DCSB])\b)"
_NUMBERED = _words("move option choice number no mossa opzione scelta numero")
_TAKES = _words(r"takes? taking taken captur\w+ sweep\w* prend\w+")
_NOTHING = _words("nothing niente nulla")
_OR = _words("or either o oppure")
_CONCLUDING = _words(
    "so therefore thus hence final finally actually wait overall in_conclusion "
    "quindi dunque perciò finale anzi aspetta"
)
_FILLER = _words(
    "ok okay well hmm sure yes no now here and my our the best optimal correct chosen selected "
    "i_think i_believe that allora bene ora penso_che la mia migliore"
)
_START = rf"(?:{_CONCLUDING}|{_FILLER}|[ ,.:!]|- )*?"
_SAYS = _words("answer move choice action decision reply card play risposta mossa scelta carta")
_MARKED = _pattern(
    rf"{_START}{_SAYS}(?: (?:here|finale|migliore|number|numero))?"
    r"(?: ?[:=]| (?:is|will be|would be|è)\b:?)(?: to)?"
)
_VERBS = _words(
    r"play(?:ing)? choos(?:e|ing) chose pick select go(?:ing)?_(?:with|for) "
    "lay discard use make"
)
_I = r"(?:(?:i|we|you)(?:'ll|'d|'m|'ve| will| would| shall| should| am| have)?|let's|let me) "
_PLANNING = r"(?:(?:going|like|want|decided?|choose) to |just |definitely )?"
_FIRST_PERSON = (
    rf"(?:{_I}{_PLANNING}(?:{_VERBS}|(?={_TAKES}))|"
    rf"{_words('gioco giocherò giocherei scelgo sceglierei calo butto')}|(?=prendo\b))"
)
# What comes before a concluding "so I play" does not matter.
_DECLARED = _pattern(rf"(?:{_START}|.*, {_CONCLUDING},? ){_FIRST_PERSON}")
_ORDERED = _pattern(rf"{_START}(?!\w+ing\b)(?:{_VERBS}|gioca\b|(?=(?:take|capture)\b))")
_PRAISED = _pattern(
    r" (?:is|seems|looks|è|sembra) (?:the |my |la mossa |la scelta |la )?"
    r"(?:best|strongest|right|optimal|choice|move|migliore)\b"
)
_GLUE = _words(
    "and with the to which a for (?:from|on)_the_table down card scopa it is e con il la che"
)
_BARE = _pattern(
    rf"(?:{_CARD}|\d+|{_NUMBERED}|{_TAKES}|{_NOTHING}|{_OR}|{_GLUE}|"
    rf"{_CONCLUDING}|{_FILLER}|[^\w?])*+"
)
_BECAUSE = _pattern(_words("because since perché poiché"))
_EXPLAINING = _pattern(
    _words(
        r"because since so (?-i:as) but while then not leav\w+ keep\w* sav\w+ avoid\w* instead_of "
        r"rather_than over perché poiché così ma poi non lasci\w+ ten\w+do tenere evit\w+ invece_di"
    )
)
_CONDITIONAL = _pattern(rf"\?|{_words('if unless se')}")
_AGAINST = _pattern(
    r"n't\b|"
    + _words(
        r"no not never cannot avoid\w* bad worse worst wrong risk\w* mistake keep\w* hold\w* "
        r"have has would could might hand table opponent non mai evit\w+ tengo mano tavola"
    )
)
_SECOND_THOUGHT = _pattern(
    _words(
        r"actually wait(?=[,:!]) maybe perhaps or also alternativel?y? instead(?!_of) "
        r"rather(?!_than) better(?!_than) anzi aspetta forse oppure invece(?!_di) meglio"
    )
)
_CARDS = _pattern(_CARD)
# A number that opens a choice, or that follows a word such as "move".
_NUMBER = _pattern(rf"(?:^[ :(#]*|{_NUMBERED}[ .#]{{0,3}}|#)(?!{_CARD})(-?\d+)\b(?![.,+/-]\d)")
_TWO_NUMBERS = _pattern(rf"\b\d+\)?(?: ?[,/&-] ?| and | e | )(?!{_CARD})\d+\b")
_ITEM = _pattern(rf"(?:(?:{_NUMBERED} ?)?(\d{{1,4}})[.):]|[-•*]) (?=\S)")


class _Kind(IntEnum):
    """How plainly a statement chooses."""

    BARE = 1  # 7C
    DECLARED = 2  # I play 7C
    MARKED = 3  # Move: 7C


class _Sentence(NamedTuple):
    text: str
    listed: bool  # It is an item of a list, as when a reply goes through the moves.
    whole_line: bool


class _Statement(NamedTuple):
    place: int  # among the sentences
    kind: _Kind
    choice: str  # the words that name the move
    rest: str  # what follows those in the sentence
    by_rank: bool = False  # A number in it could also be a card's rank, as in "I play 7".


def parse_move(reply: object, legal: Sequence[Move], table: Cards) -> Move:
    """The legal move that a reply chooses. Raises `BadReply` if there is not exactly one."""
    if not isinstance(reply, str):
        raise BadReply("no_text")
    if len(reply) > MAX_REPLY:
        raise BadReply("too_long", MAX_REPLY)
    sentences = list(_sentences(_plain(reply)))
    statements, choices = _that_count(sentences), _Choices(legal, table)
    moves = set(legal).intersection(*(choices.allowed_by(said) for said in {*statements}))
    if len({move.card for move in moves}) != 1:
        raise BadReply("several")
    move = moves.pop()
    if moves:
        raise BadReply("which_capture", move.card)
    afterwards = [statements[-1].rest, *(s.text for s in sentences[statements[-1].place + 1 :])]
    if any(
        _SECOND_THOUGHT.search(text) and choices.names_another(text, move) for text in afterwards
    ):
        raise BadReply("several")
    return move


def _plain(reply: str) -> str:
    """A reply without its hidden reasoning and markup, and with codes in place of cards' names."""
    text = re.split(r"(?i)</(?:think|thinking|reasoning)>", reply)[-1]
    if re.search(r"(?i)<(?:think|thinking|reasoning)>", text):
        raise BadReply("unfinished")
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    text = re.sub(r"(?i)\\boxed\{|<(?:answer|move)>", "\nAnswer: ", text)
    # Each key of a JSON object begins a line, unless it says what the card takes.
    text = re.sub(r'(?i)"(?!take|captur)(\w{1,30})" ?:', r"\n\1:", text)
    text = re.sub(r"</\w{1,30}>|```\w{0,30}", "\n", text)
    text = re.sub(r"(?m)^ ?\* ", "- ", text)
    text = re.sub(r"""\\text\w{0,4}|[*_`"“”«»$\\{}\[\]>]|#+ |(?<!\w)'|'(?!\w)""", " ", text)
    text = re.sub(r"[^\S\n]+", " ", text)
    return "\n".join(abbreviated(line.strip()) for line in text.splitlines() if line.strip())


def _sentences(text: str) -> Iterator[_Sentence]:
    lines = text.splitlines()
    items = {row: item for row, line in enumerate(lines) if (item := _ITEM.match(line))}
    listed = set[int]()
    for first, second in zip(items, [*items][1:], strict=False):
        before, after = items[first][1], items[second][1]
        if int(after) == int(before) + 1 if before and after else before == after:
            listed |= {first, second}
    heading = ""
    for row, line in enumerate(lines):
        if item := items.get(row):
            rest = line[item.end() :]
            # "2. 7C" names a move twice, and "1. Let me see" names none.
            names_a_move = item[1] and (_CARDS.match(rest) or not line[0].isdigit())
            line = f"{item[1]}) {rest}" if names_a_move and row not in listed else rest
        if line.endswith(":"):
            *parts, heading = re.split(r"(?<=[.!?;]) ", line)
        else:
            # A line belongs to the heading above it, as in "Answer:" and then "2".
            parts = re.split(
                r"(?<=[.!?;]) ", line if row in listed else f"{heading} {line}".strip()
            )
            heading = ""
        yield from (_Sentence(part, row in listed, len(parts) == 1) for part in parts)


def _statement(place: int, sentence: _Sentence) -> _Statement | None:
    text = sentence.text
    if len(text) > _MAX_STATEMENT or not re.search(rf"\d|{_CARD}", text):
        return None
    unlisted = not sentence.listed
    if opening := _MARKED.match(text):
        kind, start, end = _Kind.MARKED, opening.end(), _EXPLAINING.search(text, opening.end())
    elif opening := _DECLARED.match(text) or (_ORDERED.match(text) if unlisted else None):
        kind, start, end = _Kind.DECLARED, opening.end(), _EXPLAINING.search(text, opening.end())
    else:
        praise = _PRAISED.search(text)
        kind, start, end = (
            _Kind.DECLARED if praise else _Kind.BARE,
            0,
            praise or _BECAUSE.search(text),
        )
        if not _BARE.fullmatch(text[: end.start()] if end else text) or not (unlisted or praise):
            return None
    stop = end.start() if end else len(text)
    choice = text[start:stop] if opening else re.sub(f"(?i)^{_START}(?=-?\\d)", "", text[:stop])
    if _CONDITIONAL.search(choice) or not (_CARDS.search(choice) or _NUMBER.search(choice)):
        return None
    by_rank = bool(opening and re.search(r"(?i)play|lay|discard|gioc|calo|butto|card", opening[0]))
    return _Statement(place, kind, choice, text[stop:], by_rank)


def _that_count(sentences: Sequence[_Sentence]) -> list[_Statement]:
    """The statements that are the reply's answer, and not a step of its reasoning."""
    statements = [said for both in enumerate(sentences) if (said := _statement(*both))]
    if not statements:
        # A reply of one sentence may put it in any way, as long as it does not speak against it.
        text = sentences[0].text if len(sentences) == 1 else ""
        if not _CARDS.search(text) or _AGAINST.search(text) or _CONDITIONAL.search(text):
            raise BadReply("no_move")
        return [_Statement(0, _Kind.BARE, text, "")]
    if any(re.search(f"(?i){_OR}$", sentences[s.place - 1].text) for s in statements if s.place):
        raise BadReply("several")  # as in "1 or \boxed{2}", where the box begins a sentence
    last, plainest = statements[-1], max(said.kind for said in statements)
    if last.place == len(sentences) - 1:
        closing = sentences[-1]
        concludes = re.search(f"(?i){_CONCLUDING}", closing.text.removesuffix(last.rest))
        follows_its_like = any(said[:2] == (last.place - 1, last.kind) for said in statements)
        stands_out = closing.whole_line or last.kind > _Kind.BARE
        if concludes or (last.kind == plainest and stands_out and not follows_its_like):
            return [last]
    first = [said.kind for said in statements].index(plainest)
    return statements[first:]


def _cards_in(text: str) -> list[Card]:
    return [*dict.fromkeys(Card(code.replace(" ", "")) for code in _CARDS.findall(text))]


@dataclass(frozen=True)
class _Choices:
    """The legal moves, in the order of their numbers, and the table that they are made on."""

    legal: Sequence[Move]
    table: Cards

    def allowed_by(self, said: _Statement) -> set[Move]:
        """The moves that fit all that a statement says. Raises `BadReply` if none does."""
        cards, numbers = _cards_in(said.choice), _NUMBER.findall(said.choice)
        if re.search(f"(?i){_OR}", said.choice) or (not cards and _TWO_NUMBERS.search(said.choice)):
            raise BadReply("several")
        moves = self._with_cards(cards, said.choice) if cards else set(self.legal)
        for number in numbers:
            if len(number) > 9 or not 1 <= int(number) <= len(self.legal):
                raise BadReply("no_number", len(self.legal))
            moves &= {self.legal[int(number) - 1]}
        if said.by_rank and not cards and not re.search(f"(?i){_NUMBERED}|#", said.choice):
            moves |= {move for move in self.legal if move.card.rank == int(numbers[0])}
        return moves

    def _with_cards(self, cards: list[Card], choice: str) -> set[Move]:
        """No card is both in the hand and on the table, so their order does not matter."""
        taken = tuple(sorted(card for card in cards if card in self.table))
        played = [card for card in cards if card not in taken]
        for card in played:
            if all(move.card != card for move in self.legal):
                raise BadReply("not_held", card)
        if played[1:]:
            raise BadReply("several")
        if not played:  # as in "I take 3S and 4B"
            moves = {move for move in self.legal if move.taken == taken}
            if not moves or not re.match(rf"(?i)\W*{_TAKES}", choice):
                raise BadReply("not_held", cards[0])
            return moves
        says_what = taken or re.search(f"(?i){_NOTHING}", choice)
        moves = {
            m for m in self.legal if m.card == played[0] and (m.taken == taken or not says_what)
        }
        if not moves:
            raise BadReply("no_capture", played[0])
        return moves

    def names_another(self, text: str, move: Move) -> bool:
        """Whether a text mentions a number, a card to play or a capture, other than a move's."""
        others = {other.card for other in self.legal} - {move.card}
        if re.search(f"(?i){_TAKES}", text):
            others |= set(self.table) - set(move.taken)
        numbers = re.findall(r"\b\d{1,4}\b", _CARDS.sub("", text))
        return not others.isdisjoint(_cards_in(text)) or any(
            1 <= int(number) <= len(self.legal) and self.legal[int(number) - 1] != move
            for number in numbers
        )
