"""A program written against a release keeps working."""

import pytest

from tests.releases import probes
from tests.releases.frozen import RELEASES, python_samples, stored

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
# The `@N` under which a release's levels stay.
FIRST = dict.fromkeys(probes.LEVELS, 1)
GENERATIONS = {"release_0.1.0": FIRST, "release_0.2.0": FIRST | {"hard": 2, "master": 2}}


@pytest.mark.slow
@pytest.mark.parametrize("code", python_samples())
def test_a_documented_sample_runs_unedited(code):
    exec(code, {"__name__": "sample"})


# Off unless a game's preset has it on, which none of these releases' games has.
NOW_PRESET = ["partial_primiera", "POSITIONAL_OR_KEYWORD", "None"]


# The changelog has the upgrade step for this default.
FEATURES_THEN, FEATURES_NOW = "1", "2"


def takes_every_old_call(new, old):
    old = [
        [*was[:2], FEATURES_NOW] if was[::2] == ["features", FEATURES_THEN] else was for was in old
    ]
    if NOW_PRESET not in old:
        new = [[*one[:2], "False"] if one == NOW_PRESET else one for one in new]

    def positional(parameters):
        return [one for one in parameters if one[1] in POSITIONAL]

    added = [one for one in new if one not in old]
    return (
        all(one in new for one in old)
        and positional(new)[: len(positional(old))] == positional(old)
        and all(default is not None or kind.startswith("VAR_") for _, kind, default in added)
    )


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_no_name_parameter_flag_or_setting_has_gone_or_changed_its_default(release):
    old, new = stored(release, "surface.json"), probes.surface()
    assert [
        name
        for name, parameters in old["names"].items()
        if name not in new["names"] or not takes_every_old_call(new["names"][name], parameters)
    ] == []
    for command, flags in old["flags"].items():
        assert set(flags) <= set(new["flags"][command])
    assert {key: new["settings"].get(key, "gone") for key in old["settings"]} == old["settings"]
    for registry in ("players", "ids"):
        assert set(old[registry]) <= set(new[registry])


@pytest.mark.filterwarnings("ignore:This agent was trained")
@pytest.mark.parametrize(
    ("generation", "pinned"),
    [
        pytest.param(GENERATIONS[release.name], pinned, id=f"{release.name}:{pinned['case']}")
        for release in RELEASES
        for pinned in stored(release, "moves.json")
    ],
)
@pytest.mark.slow
def test_a_baseline_or_a_numbered_level_makes_the_moves_that_it_made(generation, pinned):
    name, *setting = pinned["case"]
    kind, colon, argument = name.partition(":")
    if kind in generation:
        name = f"{kind}@{generation[kind]}{colon}{argument}"
    # The second levels choose between equally good moves by rounding, so by the processor.
    allowed = 1 + len(pinned["moves"]) // 4 if "@2" in name else 0
    assert probes.other_moves(name, *setting[:-1], pinned["moves"]) <= allowed
