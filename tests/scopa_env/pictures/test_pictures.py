import copy
import io
import pickle
import re
import sys
import time
from functools import partial
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import render_test
from PIL import Image, ImageSequence

import scopa_env
from agents.cli import replay
from scopa_env import Card, DealRecord, InputError, Record, Rules, write_records
from scopa_env.pictures import card_svg, save_gif
from scopa_env.pictures.canvas import Canvas, card_image
from scopa_env.pictures.renderer import Renderer, Window
from tests.helpers import STANDARD, deck_with, random_positions, staged


def picture(position, seat=None):
    return Renderer("rgb_array", seat).render(position)


def same(first, second):
    return np.array_equal(first, second)


def find(frame, card, widths):
    """The centre of a card that lies in full view, or None."""
    for width in widths:
        face = np.asarray(card_image(card, width))[4:-4, 4:-4, :3]
        row = width // 8
        for match in re.finditer(re.escape(face[row].tobytes()), frame.tobytes()):
            y, x = divmod(match.start() // 3, frame.shape[1])
            if same(frame[y - row :, x:][: face.shape[0], : face.shape[1]], face):
                return x + face.shape[1] // 2, y - row + len(face) // 2
    return None


@pytest.fixture(scope="module")
def record():
    deck = np.random.default_rng(0).permutation(40).tolist()
    position = scopa_env.Position.from_deck(deck, Rules())
    while not position.done:
        position = position.play(position.legal_moves[0])
    return Record(Rules(), [DealRecord(deck, [play.move for play in position.history])])


def displayed(game):
    content, _ = game._repr_png_()
    return np.array(Image.open(io.BytesIO(content)))


def test_a_notebook_shows_every_hand_of_a_position(record):
    position = next(record.positions())
    assert same(displayed(position), picture(position))


@pytest.mark.parametrize("game", ["scopa", "scopone", "scopa_tiny"])
@pytest.mark.parametrize("episode", ["deal", "match"])
def test_a_notebook_shows_a_view_as_its_seat_sees_the_position(game, episode):
    rules = Rules(game)
    positions = [scopa_env.Position.from_deck(rules.pack, rules, episode)]
    while positions[-1].legal_moves:
        positions.append(positions[-1].play(positions[-1].legal_moves[0]))
    for position in (positions[1], positions[6], positions[-1]):
        assert same(displayed(position.view(1)), picture(position, 1))


def test_a_notebook_shows_no_hidden_card_of_a_view_in_mid_move():
    position = scopa_env.Position.parse("hands 7D 5C 10S / 9B 2S 8C; table 2C 3B 4D 5S")
    touched = position.touch(Card("7D"))
    assert same(displayed(touched.view(0)), picture(touched, 0))
    assert same(displayed(touched.view(1)), displayed(position.view(1).sample(0).view(1)))


@pytest.fixture
def pygame(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("scopa_env.envs.screen.FPS", 1000)
    module = pytest.importorskip("pygame")
    yield module
    module.display.quit()


@pytest.fixture
def run(monkeypatch, record):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["scopa-replay", "records.jsonl", *words])
        replay.main()

    write_records("records.jsonl", [record])
    return run


def test_every_card_is_a_different_svg_of_plain_paths():
    texts = {card_svg(card) for card in [*range(40), None]}
    assert len(texts) == 41
    for text in texts:
        root = ElementTree.fromstring(text)
        assert root.get("viewBox") == "0 0 120 200"
        assert {child.tag for child in root} == {"{http://www.w3.org/2000/svg}path"}
        assert {key for child in root for key in child.attrib} == {
            "d", "fill", "stroke", "stroke-width"
        }  # fmt: skip


def test_the_corner_alone_tells_every_card():
    corners = {card_image(Card(card), 60).crop((3, 3, 12, 30)).tobytes() for card in range(40)}
    assert len(corners) == 40


@pytest.mark.parametrize("card", [-1, 40, 1.5, True])
def test_what_is_no_card_has_no_svg(card):
    with pytest.raises(InputError, match="not a card"):
        card_svg(card)


@pytest.mark.parametrize("rules", [*STANDARD, Rules(seats=4)], ids=str)
def test_reshuffling_hidden_cards_changes_only_the_picture_of_all_hands(rules):
    for number, position in enumerate(list(random_positions(rules, 1))[:28:9]):
        seat = number % rules.seats
        twin = position.view(seat).sample(number)
        assert same(picture(position, seat), picture(twin, seat))
        assert not same(picture(position), picture(twin))


@pytest.mark.parametrize(("game", "label"), [("scopa", "to deal"), ("scopa_small", "unused")])
def test_cards_that_are_never_dealt_are_not_promised(game, label):
    with mock.patch.object(Canvas, "text", autospec=True, side_effect=Canvas.text) as text:
        picture(next(iter(random_positions(Rules(game), 1))))
    assert {"to deal", "unused"} & {call.args[3] for call in text.call_args_list} == {label}


def test_a_half_made_move_shows_to_its_own_seat_alone():
    env = scopa_env.env("scopa")
    env.reset(options={"deck": deck_with("4C 2D 9S 10B 8D 5C 1D 1B 3S 3B")})
    positions = [env.position()]
    for card in ("4C", "3S"):
        env.step(Card(card))
        positions.append(env.position())
    assert positions[-1].view(0).touched == (Card("3S"),)
    for seat, different in ((0, 3), (None, 3), (1, 1)):
        assert len({picture(position, seat).tobytes() for position in positions}) == different


def test_a_seat_sits_at_the_bottom_and_sees_no_other_hand():
    position = staged("5C", ["7D", "9B"])
    for seat, own, other in ((0, "7D", "9B"), (1, "9B", "7D")):
        frame = picture(position, seat)
        assert find(frame, Card(own), [72])[1] > 480
        assert find(frame, Card(other), [60, 72]) is None
        assert find(frame, None, [60])[1] < 160
    assert find(picture(position), Card("9B"), [60])[1] < 160


@pytest.mark.parametrize("size", [12, 13, 24, 38])
def test_every_card_of_a_full_table_lies_in_view(size):
    frame = picture(staged(range(size), ["9B", "10B"], plays=0, quindici=True))
    assert (frame.shape, frame.dtype) == ((640, 960, 3), np.uint8)
    for card in range(size):
        x, y = find(frame, Card(card), [78, 66, 54, 48, 39])
        assert 110 < x < 634
        assert 180 < y < 444


def test_the_end_of_a_deal_shows_the_points_of_a_house_rule():
    def end(**rules):
        position = staged("4C", ["4S", ""], piles=("1D 2D 3D", "5B"), **rules)
        return picture(position.play(position.legal_moves[0]))[160:464, 108:636]

    assert same(end(), end(fewest_cards=True))
    assert not same(end(), end(napola=True))


def test_a_frame_is_the_callers_to_change():
    renderer, position = Renderer("rgb_array", None), staged("5C", ["7D", "9B"])
    renderer.render(position)[:] = 0
    assert renderer.render(position).any()


def test_a_bad_mode_or_seat_is_refused():
    with pytest.raises(InputError, match="Did you mean 'rgb_array'"):
        Renderer("rgb", None)
    with pytest.raises(InputError, match="from 0 to 1, not 2"):
        picture(staged("5C", ["7D", "9B"]), 2)


def test_the_window_shows_the_frame_and_its_renderer_still_copies(pygame):
    renderer, position = Renderer("human", 1), staged("5C", ["7D", "9B"])
    assert renderer.render(position) is None
    for twin in (copy.deepcopy(renderer), pickle.loads(pickle.dumps(renderer))):
        twin.close()
        pygame.display.get_surface().fill("black")
        twin.render(position)
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        assert same(shown, picture(position, 1))
    renderer.close()
    assert not pygame.display.get_init()


def test_the_window_keeps_its_pace_and_stays_shut_once_dismissed(pygame):
    renderer, position = Renderer("human", None), staged("5C", ["7D", "9B"])
    renderer.render(position, 0.2)
    start = time.monotonic()
    renderer.render(position)
    assert time.monotonic() - start > 0.15
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    renderer.render(position)
    renderer.render(position)
    assert not pygame.display.get_init()


@pytest.mark.parametrize(
    "make",
    [scopa_env.env, scopa_env.parallel_env, partial(gymnasium.make, "scopa_env/Scopa-v0"),
     partial(gymnasium.make_vec, "scopa_env/Scopa-v0", 2)],
)  # fmt: skip
def test_the_window_takes_its_pace_from_the_metadata(pygame, monkeypatch, make):
    paces = []
    monkeypatch.setattr(Window, "show", lambda _, __, seconds: paces.append(seconds))
    env = make(render_mode="human")
    env.metadata["render_fps"] = 8
    env.reset(seed=0)
    env.metadata = env.metadata | {"render_fps": 4}
    env.render()
    assert paces == [1 / 8, 1 / 4]
    env.metadata["render_fps"] = 0
    with pytest.raises(InputError, match="render_fps"):
        env.render()


def test_without_a_display_play_goes_on_after_one_warning(pygame, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "none")
    renderer, position = Renderer("human", None), staged("5C", ["7D", "9B"])
    with pytest.warns(UserWarning, match="No window") as caught:
        assert [renderer.render(position) for _ in range(2)] == [None, None]
    assert len(caught) == 1


def test_without_pygame_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(InputError, match=r"pip install '\.\[render\]'"):
        Renderer("human", None)


def test_replay_saves_a_gif_of_every_position_as_the_seat_saw_it(run, record):
    run("--record", "1", "--gif", "deal.gif", "--seat", "1")
    durations = []
    with Image.open("deal.gif") as gif:
        assert gif.info["loop"] == 0
        for frame, position in zip(ImageSequence.Iterator(gif), record.positions(), strict=True):
            durations.append(frame.info["duration"])
            if len(position.history) % 6 == 0:
                error = abs(np.asarray(frame.convert("RGB"), int) - picture(position, 1))
                assert (error > 64).mean() < 0.002
                assert error.any(axis=2).mean() < 0.15
    assert durations == [1000] * 36 + [4000]


@pytest.mark.parametrize(
    ("words", "message"),
    [("--gif a.gif", "--record 1"), ("--seat 1", "Add --gif"),
     ("--record 2 --gif a.gif", "no record 2"), ("--record 1 --gif a.gif --seat 2", "0 to 1"),
     ("--record 1 --gif no/a.gif", "Cannot write no/a.gif"), ("--record 1 --gif=", "empty"),
     ("--record 1 --gif records.jsonl", "exists already")],
)  # fmt: skip
def test_a_mistake_in_replay_ends_with_one_message_and_writes_nothing(run, words, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(SystemExit, match=f"^Error: .*{message}"):
        run(*words.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("seconds", [0, 61, float("nan"), "1"])
def test_a_gif_needs_a_sensible_pace(record, seconds):
    with pytest.raises(InputError, match="seconds must be"):
        save_gif(record, "deal.gif", seconds=seconds)


def test_a_record_that_breaks_off_leaves_no_gif(record):
    (deal,) = record.deals
    with pytest.raises(InputError, match="breaks off"):
        save_gif(Record(record.rules, [DealRecord(deal.deck, deal.moves[:2])]), "deal.gif")
    assert list(Path().iterdir()) == []


@pytest.mark.filterwarnings("ignore:Illegal action")
def test_the_libraries_render_checks_pass(pygame):
    render_test(lambda render_mode: scopa_env.env("scopone", render_mode=render_mode))
    check_env(gymnasium.make("scopa_env/Scopa-v0", render_mode="rgb_array"))


def test_each_environment_draws_the_seat_that_was_asked_for():
    single = gymnasium.make("scopa_env/Scopa-v0", seat=1, render_mode="rgb_array")
    vector = gymnasium.make_vec("scopa_env/Scopa-v0", 2, seat=1, render_mode="rgb_array")
    aec = scopa_env.env(render_mode="rgb_array", render_seat="own")
    everything = scopa_env.batch("scopa", 2, render_mode="rgb_array")
    for env in (single, vector, aec, everything):
        env.reset(seed=0)
    assert np.array_equal(everything.render(), Renderer("rgb_array", None).render(aec.position()))
    aec.step(single.position().history[0].card)
    expected = Renderer("rgb_array", 1).render(aec.position())
    for frame in (single.render(), vector.render()[0], aec.render()):
        assert np.array_equal(frame, expected)


def test_gymnasium_records_a_video():
    frames = pytest.importorskip("imageio_ffmpeg").count_frames_and_secs
    env = gymnasium.make("scopa_env/Scopa-v0", render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, "videos", disable_logger=True)
    seen = env.reset(seed=0)[0]
    for _ in range(4):
        seen = env.step(seen["action_mask"].argmax())[0]
    env.close()
    [video] = Path("videos").glob("*.mp4")
    assert frames(video)[0] == 5
