"""How large a game's tree is, by counting, and the limits on that."""

from dataclasses import dataclass
from math import comb, perm
from typing import Self

from scopa_env import SMALL_GAMES, InputError, Rules, RulesLike, resolve_rules
from scopa_env.engine.rules.record import GAME
from scopa_env.engine.rules.sizes import deal_length, deck_size, hand_after
from scopa_env.game.notation import write_house_rules

MAX_ENDINGS = 300_000_000
MAX_BYTES = 2 * 10**9
# For an information state, with about two moves: in a stored strategy, and in a subgame.
_STORED, _IN_SUBGAME = 64, GAME.itemsize + 200
_AN_ENDING = 48


@dataclass(frozen=True)
class Size:
    """Of one opening table's subgame, if no card ever has several ways. Those add a little."""

    tables: int
    endings: int
    states: int  # information states with a choice

    @classmethod
    def of(cls, rules: Rules) -> Self:
        cards, plies = deck_size(rules) - rules.table_size, deal_length(rules)
        hands = [hand_after(rules, ply, ply % rules.seats) for ply in range(plies)]
        states = sum(
            perm(cards, ply) * comb(cards - ply, held) for ply, held in enumerate(hands) if held > 1
        )
        return cls(comb(deck_size(rules), rules.table_size), perm(cards, plies), states)

    def doubled(self) -> "Size":
        return Size(self.tables, 2 * self.endings, 2 * max(self.states, self.endings // 16))

    @property
    def memory(self) -> int:
        return self.states * (self.tables * _STORED + _IN_SUBGAME) + self.endings * _AN_ENDING

    @property
    def fits(self) -> bool:
        return self.tables * self.endings <= MAX_ENDINGS and self.memory <= MAX_BYTES


class TooLarge(InputError):
    def __init__(self, rules: Rules, size: Size) -> None:
        super().__init__(
            f"{rules} is too large for exact figures: it has about "
            f"{size.tables * size.endings:.1e} endings and would need {size.memory / 1e9:.2g} GB, "
            f"and the limits are {MAX_ENDINGS:.0e} and {MAX_BYTES / 1e9:g} GB. "
            f"Use {', '.join(SMALL_GAMES)}, or a smaller pack or hand_size. For a lower bound on "
            f"exploitability, train a best response: scopa-train game={rules.game}"
            f"{''.join(map(_as_setting, write_house_rules(rules)))} opponent=PLAYER"
        )

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        return InputError, (str(self),)


def _as_setting(word: str) -> str:
    return f" 'rules.{word.replace(',', ' ')}'" if "," in word else f" rules.{word}"


def solvable_rules(game: str | Rules, rules: RulesLike) -> Rules:
    """The rules in force for a game's name or its `Rules`, unless they are too large."""
    if isinstance(game, Rules) and rules is not None:
        raise InputError("Give a Rules alone, or a game's name with rules=.")
    resolved = game if isinstance(game, Rules) else resolve_rules(game, rules)
    if not (size := Size.of(resolved)).fits:
        raise TooLarge(resolved, size)
    return resolved
