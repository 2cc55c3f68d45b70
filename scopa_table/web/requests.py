"""The messages that a browser may send. None names its own seat: its token does that."""

import unicodedata
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from scopa_env import GAMES
from scopa_env.errors import one_of
from scopa_table.play.limits import NICKNAME_LETTERS, Refusal


def _nickname(text: str) -> str:
    """One line without control codes or marks that change the direction of writing."""
    letters = unicodedata.normalize("NFC", " ".join(text.split()))
    name = "".join(c for c in letters if unicodedata.category(c) not in ("Cc", "Cf", "Cs")).strip()
    if len(name) > NICKNAME_LETTERS:
        raise Refusal("nickname")
    return name


def _not_empty(name: str) -> str:
    if not name:
        raise Refusal("nickname")
    return name


Game = Annotated[str, AfterValidator(lambda game: one_of("game", game, GAMES))]
AnyName = Annotated[str, AfterValidator(_nickname)]
Name = Annotated[AnyName, AfterValidator(_not_empty)]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Solo(_Message):
    type: Literal["solo"]
    game: Game
    bot: str
    name: AnyName = ""


class Daily(_Message):
    type: Literal["daily"]
    name: Name


class Online(_Message):
    type: Literal["online"]
    game: Game
    name: Name


class Private(_Message):
    type: Literal["private"]
    game: Game
    bot: str
    name: Name


class Join(_Message):
    type: Literal["join"]
    invite: str
    name: Name


class Resume(_Message):
    type: Literal["resume"]
    id: str
    name: AnyName = ""


class GiveUp(_Message):
    type: Literal["give_up"]
    id: str


class Sit(_Message):
    """About a seat of the lobby: take it, or clear it."""

    type: Literal["sit", "free"]
    seat: int


class Matches(_Message):
    type: Literal["matches"]
    skip: int = Field(0, ge=0, lt=2**31)


class Finished(_Message):
    type: Literal["review", "record"]
    id: str | None = None  # by default, the table at which the browser sits


class Play(_Message):
    type: Literal["play"]
    turn: int  # as last shown, so that a repeated or late message cannot pass for a new move
    card: str
    taken: list[str]


class Plain(_Message):
    type: Literal["start", "again", "leave", "next", "back", "hint", "board", "ping"]


_AboutSeats = Solo | Daily | Online | Private | Join | Resume | GiveUp | Sit
Request = _AboutSeats | Play | Matches | Finished | Plain
_REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])


def parse(text: str) -> Request:
    try:
        return _REQUESTS.validate_json(text)
    except ValidationError:
        raise Refusal("malformed") from None
