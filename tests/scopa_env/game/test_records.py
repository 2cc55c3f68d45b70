import json
from pathlib import Path

import pytest

from scopa_env import InputError, read_records, write_records
from tests.helpers import SAMPLES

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
        lambda text: text.encode("utf-16"),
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
        (lambda r: r["deals"].pop(), r"deal \d, move 1: the record breaks off"),
        (lambda r: r["deals"].append(r["deals"][0]), r"deal \d: .*the episode is over"),
        (lambda r: r["deals"][0].update(score=[9, 9]), r"deal 1, move 36: .*says \[9, 9\]"),
        (lambda r: r["deals"][0].update(deck="7D"), "deal 1: A deck must hold"),
        (lambda r: r.update(format=2), "the record has format 2.*Upgrade"),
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
