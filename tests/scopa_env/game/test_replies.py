"""Reading the move that a language model's reply chooses."""

import pickle
import random

import pytest

from scopa_env import InputError, Move, View
from tests.helpers import HOUSE, SMALL, STANDARD, some_views

# 1. 4C takes 4B   2. 7C takes 6D 1C   3. 7C takes 3S 4B   4. 2B
VIEW = View.parse("scopa; hand 4C 7C 2B; table 6D 1C 3S 4B")
REASONING = (
    "Let me look at the table. If I play 2B, the opponent could take 6D with a 6.\n"
    "1. 4C takes 4B: only two cards.\n2. 7C takes 6D 1C: a coin!\n3. 7C takes 3S 4B\n4. 2B\n"
    "I could play 4C, but that wastes 1 turn. Should I keep 7C? Playing 2B is not good.\n\n"
)
READABLE = {
    1: [
        "1", " 1.\n", "#1", "(1)", "Move 1", "option 1", "4C", "4c", "**4C**", "`4C`", "[4C]",
        "'4C'", '"4C"', "4♥", "4 ♥️", "I play 4C", "I'll play the 4C.", "I’ll go with 4C!",
        "Play 4C", "4C takes 4B", "4C x 4B", "I play the four of cups", "quattro di coppe",
        "Gioco il 4 di coppe.", "Mossa: 1", "La mia mossa è 1", "My move is 4C.", "4C, please",
        "The best move is to play 4C.", "I think 4C is the best move here.", "I take 4B", "１",
        "I play 4C instead of 7C.", "I play 4C, keeping 7C for later.", "Move: 1 (takes 2 cards)",
        "4C\n\nThat keeps 7C for later, and is better than 2B.", "4C because 7C can wait",
        "I play 4C. Next turn I play 7C.", "2B would give too much away, so I play 4C.", "Gioco 4♥",
        "I play 1", "You play move 1.",
        "I choose 1", "Move: 1\nMove: 1",
        "I won't play 7C. I play 4C.", "7C is risky, so I play 4C.", "Move: 1\nI hope that helps!",
        "I play 7C. No wait, I play 4C.", "4C\nMy hand is then:\n2B",
    ],
    2: [
        "Option 1: 4C takes 4B\nThis is weak.\n\nFinal answer:\n\nMove: 2", "Conclusion:\nMove: 2",
        "Therefore, the best move is:\n\n**Move: 2**", "Risposta finale:\nMossa: 2", "Option: 2",
        "**Move 3: 7C takes 3S 4B**\nThat is risky.\n\n✅ **Move: 2**", "Final Answer: Move: 2",
        "Recommended move: 2", r"Move: \boxed{2}", r"$\boxed{\text{Move: 2}}$", "Scelgo la 2",
        "It gains a coin (Move: 2)", "[THINK]Move: 1[/THINK]Move: 2", "Opto per la mossa 2.",
        "The best move is to capture 6D with 7C.\n\nMove: 2", "Move: 2 (captures 6D and 1C)",
        "Move: 2\n\nThat leaves 3S 4B, so I'll play 4C next turn.", "La mossa migliore è la 2.",
        "Move: 2\nOn my next turn I play 4C. Finally I play 2B.", "Move: 2, taking 6D and 1C",
        "I play 7C. It takes 6D and 1C.", "Move: 2\nIt also helps the primiera, worth 1 point.",
        "Move: 2\nThis is better than move 1 or move 3.", "Based on this, I choose move 2.",
        "Mossa: 2\nÈ meglio prendere 2 carte che 1.", "Given all this, the best move is 2.",
        "1. 4C is weak.\n2. 7C wins a coin.\nI recommend move 2.", "👉 **Move: 2**", "Move: <2>",
        "Best play: 7C, which takes the 6D.\n\nMove: 2", "Move: 2<|im_end|>", "Scelgo l'opzione 2",
        "Move: 2 - it captures 6D.", "I prefer move 2. Move 1 is right behind.",
    ],
    3: [
        "3", "7C takes 3S and 4B", "7C takes 4B, 3S", "7c takes 3s+4b", "3. 7C takes 3S 4B",
        "3) 7C", "Move 3: 7C", "Move: 3. 7C", "**Move:** 3", "### Answer\n**3**", "Answer:\n\n3",
        "I take 3S and 4B with 7C", "I play 7C, which takes 3S and 4B (3 + 4 = 7).",
        "I play 7C to capture the 3 of swords and the 4 of batons.", "7C prende 3S e 4B",
        "Prendo 3S e 4B con 7C", r"$\boxed{3}$", r"The answer is $\boxed{\text{7C takes 3S 4B}}$.",
        "<answer>3</answer>", '{"reason": "4C is worse", "move": 3}', "I play move 3",
        '```json\n{"card": "7C", "takes": ["3S", "4B"]}\n```', "7C -> 3S 4B",
        "<think>Move: 1. Hmm, or 2B?</think>\n3", "Answer: 1\nThat loses a coin.\nAnswer: 3",
        "I play 7C. It takes two cards.\nMove: 3", "Final Answer: 3",
    ],
    4: [
        "2B", "I lay down 2B", "2B takes nothing", "Calo il due di bastoni", "I choose 4",
        "Move: 2 B",
    ],
}  # fmt: skip
REFUSED = {
    "does not choose": [
        "", " \n", "I pass.", "Scopa!", "Move: N", "You can play the first card.",
        "I will not play 4C", "Don't play 4C.",
        "Should I play 4C?", "If I play 4C, I lose.", "4C would give away a scopa", "Non gioco 4C",
        "4C is good. 2B is good too.", "1. Let me think about it", "I have 3 cards", "1.5",
        "I play the 4", "1. 4C takes 4B\n2. 7C takes 6D 1C", "- 4C\n- 2B", "Your hand: 4C",
        "Option 1: 4C\nOption 2: 7C", "as a model, I cannot", REASONING, VIEW.prompt(),
        VIEW.prompt("it"), "I play 4C if he holds a 7, else 2B", "If he holds a 7, I play 4C.",
        "The options:\n\n1. **4C takes 4B**: This captures one card and", "Anything but 2B.",
        "Let me look at each.\n\nMove 1: 4C takes 4B. That is bad. Now the", "Sconsiglio 2B",
        "Move 1: 4C takes 4B. That is bad. Now the", "Playing 4C is a terrible idea.",
        "I play anything except 2B", "Let me think about 4C", "Choose 1 of the moves.",
        "4C and 2B are equally good", "It takes 2.",
    ],
    "more than one move": [
        "4C or 2B", "4C, 2B", "I play 4C or 2B", "1 or 4", "Move: 1, 4", "Move: 1 and 4", "1 4",
        "4C\n2B", "1\n\n4", "Move: 1\nMove: 4", "1. 2B", "Move: 3. Or I take 6D and 1C.",
        "Move: 4 (4C takes 4B)", "4C o 2B",
        "I play 4C. I play 2B.", "I play 4C. Actually 2B is better.", "I play 4C, but maybe 2B.",
        "Move: 1. Or perhaps 4?", "I play 2", "7C takes 3S or 4B",
        "Move: 1\nCorrection: Move: 2\nSorry, maybe 1.", "Move: 1–2", "Move: 1 vs 2",
        "Move: 1\nOn second thought, 7C takes 6D 1C.", "I play 4C. No, sorry, I meant 7C.",
        "Move: 4 takes 4", "Move 2 is the best, tied with move 3.", "Move: 1 or Move: 2",
        "Move: 1\nCorrection: Move: 2", "Option 1: 4C. It gains little. The other, 7C, is safer.",
        "Move: 1\nThat is all.\n2B",
    ],
    "more than one way": ["7C", "**7C**", "I play 7C", "sette di coppe"],
    "from 1 to 4": ["0", "5", "-1", "Move: 12", "9" * 500],
    "not a card that you can play": ["9D", "I play KS", "4B", "I play 6D", "7C takes 7D"],
    "cannot make that capture": ["7C takes 3S", "4C takes 1C 3S", "4C takes nothing"],
    "before its reasoning does": ["<think>I play 4C"],
    "not text": [None, 1, b"1"],
    "limit of 200000": ["1" + " " * 200_000],
}  # fmt: skip


def test_what_models_write_is_read():
    assert [*map(str, VIEW.legal_moves)][::2] == ["4C takes 4B", "7C takes 3S 4B"]
    assert [
        (reply, found)
        for number, replies in READABLE.items()
        for reply in replies
        if (found := outcome(reply)) != VIEW.legal_moves[number - 1]
    ] == []


def outcome(reply):
    try:
        return VIEW.parse_move(reply)
    except InputError as error:
        return str(error)


def test_any_other_reply_is_refused_with_its_reason():
    assert [
        (str(reply)[:60], found)
        for reason, replies in REFUSED.items()
        for reply in replies
        if reason not in str(found := outcome(reply))
    ] == []


@pytest.mark.parametrize(
    "answer", ["3", "Move: 3", "**7C takes 3S and 4B**", "So I play 7C, taking 3S and 4B."]
)
def test_an_answer_after_long_reasoning_is_read(answer):
    assert VIEW.parse_move(REASONING * 300 + answer) == Move("7C", "3S 4B")


def test_a_copy_of_one_line_of_the_prompt_is_that_move():
    for rules in STANDARD + HOUSE[2::2] + SMALL[:1]:
        for view, language in zip(some_views(rules), ["en", "it"] * 4, strict=False):
            lines = view.prompt(language).split("\n\n")[-2].splitlines()[1:]
            for form in (str, lambda line: line.split(". ")[0], lambda line: line.split(". ")[1]):
                assert tuple(view.parse_move(form(line)) for line in lines) == view.legal_moves


def test_two_different_answers_joined_by_or_are_never_a_move():
    answers = [
        (n, reply) for n, replies in READABLE.items() for reply in replies if len(reply) < 11
    ]
    pairs = [(a, b) for n, a in answers for m, b in answers if n != m]
    assert [both for both in pairs if isinstance(outcome(" or ".join(both)), Move)] == []


def test_any_text_gives_a_legal_move_or_a_refusal():
    generator = random.Random(0)
    pieces = [word for replies in READABLE.values() for reply in replies for word in reply.split()]
    pieces += ["\n", "\r", "\x00", "²", "٣", "ſ", "4ſ", "K", "\ud800", ":", "İ", "10 ♣"]
    found = [
        outcome(generator.choice(["", " "]).join(generator.choices(pieces, k=size % 7)))
        for size in range(3000)
    ]
    assert {move for move in found if isinstance(move, Move)} <= set(VIEW.legal_moves)
    assert sum(isinstance(move, Move) for move in found) > 100


def test_only_the_seat_to_move_can_reply_and_a_refusal_can_be_pickled():
    with pytest.raises(InputError, match="no move to make"):
        VIEW.sample(0).view(1).parse_move("1")
    with pytest.raises(InputError) as caught:
        VIEW.parse_move("9D")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
