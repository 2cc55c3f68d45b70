"""Builds the engine's record of a position from its cards.

Facts that contradict each other are refused. It is not checked that legal play could lead there.
"""

import warnings
from collections.abc import Sequence
from typing import Any, cast

from scopa_env.engine import kernels
from scopa_env.engine.rules.bits import only, table_before, won_by
from scopa_env.engine.rules.episode import wins_match
from scopa_env.engine.rules.record import NOBODY, SCOPE, Game, Games
from scopa_env.engine.rules.sizes import (
    cards_dealt,
    deal_length,
    deck_size,
    hand_after,
    never_dealt,
    round_length,
    seat_after,
    side_of,
)
from scopa_env.errors import InputError
from scopa_env.game.cards import card_set, cards_in, format_cards, pack_move
from scopa_env.game.facts import Facts, check_places, read_cards, read_lists, read_seat
from scopa_env.game.move_list import list_moves
from scopa_env.game.rules import Rules, decks_of, new_games
from scopa_env.game.snapshot import Cards


def set_up_position(facts: Facts, hands: Any, pack: Any) -> Games:
    """The record with every hand. Without a `pack`, the other cards make it, by id."""
    rules = facts.rules
    held = read_lists("hand", hands, rules.seats, "seat")
    places = {f"seat {seat}'s hand": hand for seat, hand in enumerate(held)} | facts.places
    places["the pack"] = () if pack is None else read_cards("the pack", pack)
    check_places(rules, places)
    rest = cards_in(
        card_set(rules.pack) & ~card_set(card for cards in places.values() for card in cards)
    )
    if rest and (pack is not None or (len(rest) < round_length(rules) and not never_dealt(rules))):
        raise InputError(
            f"{format_cards(rest)} {'are' if rest[1:] else 'is'} missing. "
            "Each card lies in a hand, on the table, in a pile or in the pack."
        )
    _check_sizes(facts, dict(enumerate(held)), rest)
    games, order = _laid_out(facts, dict(enumerate(held))), places["the pack"] or rest
    decks_of(games)[:] = cards_in(card_set(rules.pack) & ~card_set(order)) + order
    return games


def set_up_view(facts: Facts, hand: Any, seat: Any = None) -> tuple[Games, int]:
    """The record with one hand, and the seat that holds it: by default, the seat to move."""
    rules, held = facts.rules, read_cards("the hand", hand)
    mover = seat_after(rules, facts.leader, facts.plays)
    owner = mover if seat is None else read_seat("seat", seat, rules)
    check_places(rules, {"the hand": held} | facts.places)
    _check_sizes(facts, {owner: held})
    return _laid_out(facts, {owner: held}), owner


def _check_sizes(facts: Facts, hands: dict[int, Cards], unplaced: Cards = ()) -> None:
    rules, plays = facts.rules, facts.plays
    if plays < 0:
        raise InputError(
            f"{rules.game} begins with {rules.table_size} cards on the table, but the table and "
            f"the piles hold only {facts.face_up}. Give every card that has been taken."
        )
    if plays > deal_length(rules):
        raise InputError(
            f"The table and the piles hold {facts.face_up} cards, but {rules} only ever deals "
            f"{cards_dealt(rules, plays)}. Leave the others in the pack."
        )
    for seat, hand in hands.items():
        size = hand_after(rules, plays, seat_after(rules, seat, -facts.leader))
        if len(hand) != size:
            odd = unplaced and (len(unplaced) - never_dealt(rules)) % round_length(rules)
            raise InputError(
                f"The table and the piles hold {facts.face_up} cards, so {plays} have been played, "
                f"from seat {facts.leader} on. Then seat {seat} holds {size} cards, not "
                f"{len(hand)} ({format_cards(hand)}). Check the hands, the piles and the leader."
                + (f" In no place: {format_cards(unplaced)}." if odd else "")
            )


def _laid_out(facts: Facts, hands: dict[int, Cards]) -> Games:
    rules = facts.rules
    games = new_games(rules, 1, match=facts.episode == "match")
    game = games[0]
    for seat, hand in hands.items():
        game["hands"][seat] = card_set(hand)
    game["table"], game["piles"] = card_set(facts.table), [card_set(pile) for pile in facts.piles]
    game["plays"], game["dealt"] = facts.plays, cards_dealt(rules, facts.plays)
    game["leader"] = game["deal"] = facts.leader
    game["seat"] = seat_after(rules, facts.leader, facts.plays)
    _write_history(facts, games)
    _write_last_taker(facts, games)
    _write_scope(facts, games)
    _write_score(facts, games)
    for card in facts.touched:
        if kernels.touch_one(games, int(card))[0] == kernels.ILLEGAL or not game["touched"]:
            raise InputError(f"Touching {card} does not leave a move to finish.")
    return games


def _write_history(facts: Facts, games: Games) -> None:
    """Check and store the history by undoing its plays, the latest first."""
    game, first = games[0], facts.plays - len(facts.history)
    if first < 0:
        raise InputError(
            f"The history has {len(facts.history)} plays, but the table and the piles show only "
            f"{facts.plays}. Give the cards that it takes in the piles too."
        )
    game["last_taker"], before = NOBODY, games.copy()
    table, piles = int(game["table"]), game["piles"].tolist()
    for ply, move in reversed(list(enumerate(facts.history, first))):
        seat, packed = seat_after(facts.rules, facts.leader, ply), pack_move(move)
        side, card, where = side_of(seat), only(int(move.card)), f"Play {ply + 1} ({move})"
        if won_by(packed) & ~piles[side] or not (move.taken or table & card):
            place = f"in side {side}'s pile" if move.taken else "on the table or taken later"
            raise InputError(f"{where} does not fit the cards: what it moves is not {place}.")
        table, piles[side] = table_before(table, packed), piles[side] & ~won_by(packed)
        before["table"], before["hands"] = table, card
        if packed not in list_moves(before)[1]:
            raise InputError(
                f"{where} breaks the rules on a table of {format_cards(cards_in(table))}."
            )
        game["history"][ply] = packed
        game["played"][seat] |= card
        if move.taken and game["last_taker"] == NOBODY:
            game["last_taker"] = seat
    game["opening"] = table


def _write_last_taker(facts: Facts, games: Games) -> None:
    given, shown = facts.last_taker, games["last_taker"][0]
    if given is not None:
        if shown not in (NOBODY, given):
            raise InputError(f"last_taker is {given}, but in the history seat {shown} took last.")
        if not facts.piles[side_of(given)]:
            raise InputError(
                f"last_taker is {given}, but side {side_of(given)}'s pile is empty. "
                "Give that pile, or leave last_taker out."
            )
        games["last_taker"] = given
    elif shown == NOBODY and _may_leave_cards(facts, games):
        warnings.warn(
            "Nobody may take again, and no last_taker is given, so the dealer's side would get "
            "the cards left on the table. Say which seat took last.",
            stacklevel=5,
        )


def _may_leave_cards(facts: Facts, games: Games) -> bool:
    in_piles = sum(map(len, facts.piles))
    spare = never_dealt(facts.rules)  # The card that would take may be among these.
    sure = not spare and kernels.will_take_again(games)
    return 0 < in_piles < deck_size(facts.rules) - spare and not sure


def _write_scope(facts: Facts, games: Games) -> None:
    plays, shown = kernels.scopa_plays(games), [0, 0]
    for ply in range(facts.plays):
        shown[side_of(facts.leader + ply)] += plays >> ply & 1
    scope = facts.scope or shown
    for side, pile in enumerate(facts.piles):
        if scope[side] < shown[side]:
            raise InputError(
                f"Side {side} has {scope[side]} scope, but {shown[side]} in the history."
            )
        if 2 * scope[side] > len(pile):
            raise InputError(
                f"Side {side} cannot have {scope[side]} scope with {len(pile)} cards in its pile: "
                "each takes two or more. Give the whole pile."
            )
    games["scope"] = games["points"][0, :, SCOPE] = scope


def _write_score(facts: Facts, games: Games) -> None:
    """After the last card, a score must include this deal. One of 0-0 becomes this deal's."""
    before, finished = facts.score, facts.plays == deal_length(facts.rules)
    if finished:
        kernels.finish_deals(alone := games.copy())
        points = alone["score"][0].tolist()
        if any(before):
            before = tuple(total - own for total, own in zip(before, points, strict=True))
        if min(before) < 0:
            raise InputError(
                f"This deal is over and scores {points[0]}-{points[1]}, which the score "
                f"{facts.score[0]}-{facts.score[1]} must include. Add it, or leave the score out."
            )
    if facts.episode == "match":
        refuse_won_match(facts.rules, before)
    games["score"] = before
    if finished:
        kernels.finish_deals(games)


def refuse_won_match(rules: Rules, score: Sequence[int]) -> None:
    if wins_match(cast(Game, rules), max(score), min(score)):
        raise InputError(
            f"At {score[0]}-{score[1]} a match to {rules.target} is over before this deal. "
            "Check the score, or raise the rule target."
        )
