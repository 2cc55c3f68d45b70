import json
from pathlib import Path

import pytest

from scopa_env import InputError, Record, read_records, write_records
from tests.helpers import HOUSE, SAMPLES, STANDARD, random_positions

SAMPLE = SAMPLES / "records_v1.jsonl"


def read(content):
    Path("records.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_records("records.jsonl"))


def test_the_sample_opens_and_is_written_back_unchanged():
    records = list(read_records(SAMPLE))
    assert [record.episode for record in records] == ["deal", "match"]
    write_records("copy.jsonl", records)
    assert Path("copy.jsonl").read_text() == SAMPLE.read_text()
    with pytest.raises(InputError, match="exists already"):
        write_records("copy.jsonl", [])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: "\n" + text.replace("\n", "\n \n\n"),
        lambda text: text.lower().rstrip(),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(save):
    assert read(save(SAMPLE.read_text())) == list(read_records(SAMPLE))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda r: r["deals"][1]["moves"].reverse(), "deal 2, move 1: .* is not a legal move"),
        (lambda r: r["deals"][0]["moves"].insert(4, "11X"), "deal 1, move 5: '11X' is not a card"),
        (lambda r: r["deals"][0]["moves"].pop(), "deal 1, move 36: the record breaks off"),
        (lambda r: r["deals"].clear(), "deal 1, move 1: the record holds no deal"),
        (lambda r: r["deals"].append(r["deals"][0]), r"deal \d: .*the episode is over"),
        (lambda r: r["deals"][0].update(score=[9, 9]), r"deal 1, move 36: .*says \[9, 9\]"),
        (lambda r: r["deals"][0].update(deck="7D"), "deal 1: A deck must hold"),
        (lambda r: r.update(format=3), "the record has format 3.*Upgrade"),
        (lambda r: r.pop("deals"), "a record needs .*'deals'"),
    ],
)
def test_a_spoilt_record_names_the_line_and_the_move(spoil, message):
    first, second = SAMPLE.read_text().splitlines()
    record = json.loads(second)
    spoil(record)
    with pytest.raises(InputError, match=f"line 3: {message}"):
        read(f"{first}\n\n{json.dumps(record)}\n")


def test_a_truncated_line_names_the_move_at_which_it_ends():
    line = SAMPLE.read_text().splitlines()[0]
    tenth = json.loads(line)["deals"][0]["moves"][9]
    with pytest.raises(InputError, match="line 1: deal 1, move 10: the line is cut short"):
        read(line[: line.index(f'"{tenth}"') + 2])


def test_an_endless_line_is_refused():
    with pytest.raises(InputError, match="longer than the limit"):
        read("[" * 2**21)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_with_its_cause(encoding):
    record = json.loads(SAMPLE.read_text().splitlines()[0]) | {"players": ["Niccolò", "Niccolà"]}
    line = json.dumps(record, ensure_ascii=False)
    assert read(line)[0].players == ("Niccolò", "Niccolà")
    with pytest.raises(InputError, match="not text in UTF-8"):
        read(line.encode(encoding))


@pytest.mark.parametrize("rules", STANDARD + HOUSE[:2], ids=str)
def test_a_game_from_any_position_is_recorded_however_far_it_went(rules):
    positions = list(random_positions(rules, 1))
    moves = [position.history[-1].move for position in positions[1:]]
    for first, last in ((0, 3), (7, 7), (11, len(moves))):
        record = Record.starting_at(positions[first], moves[first:last])
        [again] = read(record.to_json())
        assert again.unfinished
        assert str([*again.positions()][-1]) == str(positions[last])


def test_the_sample_of_format_2_opens_and_is_written_back_unchanged():
    sample = SAMPLES / "records_v2.jsonl"
    begun, given_up = read_records(sample)
    assert (begun.start is not None, begun.unfinished, given_up.unfinished) == (True, False, True)
    write_records("copy.jsonl", [begun, given_up])
    assert Path("copy.jsonl").read_text() == sample.read_text()
