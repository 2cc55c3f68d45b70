from pathlib import Path

import pytest

from scopa_env import InputError
from scopa_env.files import creating


def test_of_two_writers_of_a_new_file_the_later_is_refused_and_spoils_nothing():
    path = Path("page.html")
    slow = creating(path)
    slow.__enter__().write(b"slow")
    with creating(path) as file:
        file.write(b"quick")
    with pytest.raises(InputError, match="exists already"):
        slow.__exit__(None, None, None)
    assert [(found.name, found.read_bytes()) for found in Path().iterdir()] == [
        (path.name, b"quick")
    ]
