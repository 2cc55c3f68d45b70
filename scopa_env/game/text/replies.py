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
    "so therefore thus hence final actually wait overall quindi dunque perciò finale anzi aspetta"
)
_FILLER = _words(
    "ok okay well hmm sure yes no now here please and my our the best optimal correct chosen "
    "selected recommended i_think i_believe that allora bene ora penso_che la mia migliore"
)
# What may come before a statement: a clause that ends in a comma, and some empty words.
_EMPTY = rf"(?:{_CONCLUDING}|{_FILLER}|(?!-\d)\W)"
_START, _EMPTY_START = rf"(?:[^,]*+, ){{0,4}}?{_EMPTY}*?", _pattern(f"^{_EMPTY}*")
_SAYS = _words(
    "answer move choice option action decision reply card play risposta mossa scelta opzione carta"
)
_SAYS_WHICH = rf"{_START}{_SAYS}(?: (?:here|finale|migliore|number|numero))?"
_MARKED = _pattern(rf"{_SAYS_WHICH} ?[:=]")
_VERBS = _words(
    r"play(?:ing)? choos(?:e|ing) chose pick select go(?:ing)?_(?:with|for) opt_for lay discard "
    "use prefer recommend suggest"
)
_I = r"(?:(?:i|we|you)(?:'ll|'d|'m|'ve| will| would| shall| should| am| have)?|let's|let me) "
_PLANNING = r"(?:(?:going|like|want|decided?|choose) to |just |definitely )?"
_ITALIAN = _words("gioco giocherò giocherei scelgo sceglierei opto_per consiglio calo butto")
_DECLARED = _pattern(
    rf"{_SAYS_WHICH} (?:is|will be|would be|è)\b:?(?: to)?|"
    rf"{_START}(?:{_I}{_PLANNING}(?:{_VERBS}|(?={_TAKES}))|{_ITALIAN}|(?=prendo\b))"
)
_ORDERED = _pattern(rf"{_EMPTY}*?(?!\w+ing\b)(?:{_VERBS}|gioca\b|(?=(?:take|capture)\b))")
_PRAISED = _pattern(
    r" (?:is|seems|looks|è|sembra) (?:the |my |la mossa |la scelta |la )?"
    r"(?:best|strongest|right (?:move|choice)|optimal|choice|move|migliore)\b"
)
_GLUE = _words(
    "and with the to which a for (?:from|on)_the_table down card scopa it is x e con il l la che"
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
# With one of these, a sentence is a question, a condition or a plan for a later turn.
_NOT_NOW = _pattern(
    r"\?|" + _words(r"if unless except anything next later finally se tranne prossim\w dopo")
)
_SECOND_THOUGHT = r"(?:^(?:or|o|oppure)\b|{})".format(
    _words(
        r"actually wait(?=[,:!]) maybe perhaps alternativel?y? instead(?!_of) rather(?!_than) "
        r"better(?!_than) second_thoughts? sorry meant correction tied? equally safer the_other "
        r"anzi aspetta forse invece(?!_di) meglio ripensandoci intendevo"
    )
)
_CARDS = _pattern(_CARD)
# A number that opens a choice, or that follows a word such as "move".
_NUMBER = _pattern(
    rf"(?:^[ :(#]*(?:la )?|{_NUMBERED}[ .#]{{0,3}}|#)(?!{_CARD})(-?\d+)\b(?![.,+/-]\d)"
)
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
    by_rank: bool  # A number in it could also be a card's rank, as in "I play 7".

    @property
    def form(self) -> tuple[_Kind, bool]:
        """Its kind, and whether it is just what the prompt asks for, as in "Move: 2"."""
        is_number = self.choice.strip(" .)").isdigit() and not self.rest
        return self.kind, self.kind == _Kind.MARKED and is_number


def parse_move(reply: object, legal: Sequence[Move], table: Cards) -> Move:
    """The legal move that a reply chooses. Raises `BadReply` if there is not exactly one."""
    if not isinstance(reply, str):
        raise BadReply("no_text")
    if len(reply) > MAX_REPLY:
        raise BadReply("too_long", MAX_REPLY)
    sentences = list(_sentences(_plain(reply)))
    statements, choices = _that_count(sentences), _Choices(legal, table)
    moves = set(legal).intersection(*map(choices.allowed_by, statements))
    if len({move.card for move in moves}) != 1:
        raise BadReply("several")
    move = moves.pop()
    if moves:
        raise BadReply("which_capture", move.card)
    afterwards = [statements[-1].rest, *(s.text for s in sentences[statements[-1].place + 1 :])]
    if any(choices.doubts(text, move) for text in afterwards):
        raise BadReply("several")
    return move


def _plain(reply: str) -> str:
    """A reply without its hidden reasoning and markup, and with codes in place of cards' names."""
    text = re.split(r"(?i)[<\[]/(?:think|thinking|reasoning)[>\]]", reply)[-1]
    if re.search(r"(?i)[<\[](?:think|thinking|reasoning)[>\]]", text):
        raise BadReply("unfinished")
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    text = re.sub(r"(?i)\\boxed\{|<(?:answer|move)>", "\nAnswer: ", text)
    # Each key of a JSON object begins a line, unless it says what the card takes.
    text = re.sub(r'(?i)"(?!take|captur)(\w{1,30})" ?:', r"\n\1:", text)
    text = re.sub(r"</\w{1,30}>|<\|\w{1,30}\|>|```\w{0,30}", "\n", text)
    text = re.sub(r"(?m)^ ?\* ", "- ", text)
    text = re.sub(r"""\\text\w{0,4}|[*_`"“”«»$\\{}\[\]<>]|#+ |(?<!\w)'|'(?!\w)""", " ", text)
    text = re.sub(r"[^\S\n]+", " ", text)
    text = re.sub(r"\b(10|[1-9])[ -]([DCSB])\b", r"\1\2", text)
    # The answer that the prompt asks for begins a line, whatever leads up to it.
    text = re.sub(r"(?i)\b(?=(?:move|mossa) ?: ?\d+\b)", "\n", text)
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
            alone = row in listed or _MARKED.match(line[:_MAX_STATEMENT])
            parts = re.split(r"(?<=[.!?;]) ", line if alone else f"{heading} {line}".strip())
            heading = ""
        yield from (_Sentence(part, row in listed, len(parts) == 1) for part in parts)


def _statement(place: int, sentence: _Sentence) -> _Statement | None:
    text, unlisted = sentence.text, not sentence.listed
    if len(text) > _MAX_STATEMENT or not re.search(rf"\d|{_CARD}", text):
        return None
    marked = _MARKED.match(text)
    if opening := marked or _DECLARED.match(text) or (_ORDERED.match(text) if unlisted else None):
        end = _EXPLAINING.search(text, opening.end())
        kind = _Kind.MARKED if marked else _Kind.DECLARED
    else:
        end = (praise := _PRAISED.search(text)) or _BECAUSE.search(text)
        kind = _Kind.DECLARED if praise else _Kind.BARE
        if not _BARE.fullmatch(text[: end.start()] if end else text) or not (unlisted or praise):
            return None
    said, rest = (text[: end.start()], text[end.start() :]) if end else (text, "")
    choice = said[opening.end() :] if opening else _EMPTY_START.sub("", said)
    if _NOT_NOW.search(said) or not (_CARDS.search(choice) or _NUMBER.search(choice)):
        return None
    by_rank = bool(
        opening and re.search(r"(?i)(play|lay|discard|gioc|calo|butto|card)\S*$", opening[0])
    )
    return _Statement(place, kind, choice, rest, by_rank)


def _that_count(sentences: Sequence[_Sentence]) -> list[_Statement]:
    """The statements that are the reply's answer, and not a step of its reasoning."""
    statements = [said for both in enumerate(sentences) if (said := _statement(*both))]
    if not statements:
        raise BadReply("no_move")
    # A marked answer begins a sentence, even in "1 or \boxed{2}".
    before = (sentences[said.place - 1].text for said in statements if said.place)
    if any(re.search(rf"(?i)(?:{_OR}|\bnot|\bnon)$", text) for text in before):
        raise BadReply("several")
    last, plainest, closing = statements[-1], max(said.kind for said in statements), sentences[-1]
    if last.place == len(sentences) - 1:
        concludes = re.search(f"(?i){_CONCLUDING}", closing.text.removesuffix(last.rest))
        follows_its_like = any(
            said.place == last.place - 1 and said.form >= last.form for said in statements
        )
        stands_out = (closing.whole_line or last.kind > _Kind.BARE) and not follows_its_like
        if last.kind == plainest and (concludes or stands_out):
            return [last]
    elif plainest == _Kind.BARE and (statements[0].place or re.search("[a-z,]{2}$", closing.text)):
        # A move that is merely named in the middle, or before a cut-off, is being looked at.
        raise BadReply("no_move")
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
        # Without cards, a choice is one number, and perhaps a remark in brackets.
        plain = re.sub(r"(?<=\d) \(.*", "", said.choice)
        if re.search(f"(?i){_OR}", said.choice) or (not cards and re.search(r"\d\D+\d", plain)):
            raise BadReply("several")
        if not cards and not _BARE.fullmatch(plain):
            raise BadReply("no_move")
        moves = self._with_cards(cards, said.choice, bool(numbers)) if cards else set(self.legal)
        for number in numbers:
            if len(number) > 9 or not 1 <= int(number) <= len(self.legal):
                raise BadReply("no_number", len(self.legal))
            moves &= {self.legal[int(number) - 1]}
        if said.by_rank and not cards and not re.search(f"(?i){_NUMBERED}|#", said.choice):
            moves |= {move for move in self.legal if move.card.rank == int(numbers[0])}
        return moves

    def _with_cards(self, cards: list[Card], choice: str, numbered: bool) -> set[Move]:
        """No card is both in the hand and on the table, so their order does not matter."""
        taken = tuple(sorted(card for card in cards if card in self.table))
        played = [card for card in cards if card not in taken]
        for card in played:
            if all(move.card != card for move in self.legal):
                raise BadReply("not_held", card)
        if played[1:]:
            raise BadReply("several")
        if not played:  # as in "I take 3S and 4B", or in "Move: 2, to take 6D"
            fits = set(taken).issubset if numbered else taken.__eq__
            moves = {move for move in self.legal if fits(move.taken)}
            if not moves or not re.search(f"(?i){_TAKES}", choice):
                raise BadReply("not_held", cards[0])
            return moves
        says_what = taken or re.search(f"(?i){_NOTHING}", choice)
        moves = {
            m for m in self.legal if m.card == played[0] and (m.taken == taken or not says_what)
        }
        if not moves:
            raise BadReply("no_capture", played[0])
        return moves

    def doubts(self, text: str, move: Move) -> bool:
        """Whether a text has second thoughts about a move, and names another card or number."""
        if not re.search(f"(?i){_SECOND_THOUGHT}", text):
            return False
        others = {other.card for other in self.legal} - {move.card}
        if re.search(f"(?i){_TAKES}", text):
            others |= set(self.table) - set(move.taken)
        leads = rf"{_SECOND_THOUGHT}|{_NUMBERED}|{_SAYS}|{_VERBS}|\bla"
        numbers = re.findall(rf"(?i)(?:{leads})\W{{1,3}}(\d+)\b", text)
        own = str(self.legal.index(move) + 1)
        return not others.isdisjoint(_cards_in(text)) or any(number != own for number in numbers)
