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


# The releases stored these too, but no page of theirs shows them.
UNDOCUMENTED_NAMES = {
    "agents.Algorithm.start_from",
    "agents.Decisions.listed",
    "agents.Decisions.padded",
    "agents.Iteration.infer",
}
UNDOCUMENTED_CONSTRUCTORS = {
    *(f"scopa_env.{name}" for name in ("Position", "View", "Views")),
    *(f"agents.{name}" for name in ("Decisions", "Iteration", "Setup")),
}


# Without the new `history`, the default of None means no scope, as (0, 0) did.
SCOPE_THEN, SCOPE_NOW = ["scope", "KEYWORD_ONLY", "(0, 0)"], ["scope", "KEYWORD_ONLY", "None"]


def takes_every_old_call(new, old):
    old = [
        [*was[:2], FEATURES_NOW] if was[::2] == ["features", FEATURES_THEN] else was for was in old
    ]
    if SCOPE_NOW in new:
        old = [SCOPE_NOW if was == SCOPE_THEN else was for was in old]
    if NOW_PRESET not in old:
        new = [[*entry[:2], "False"] if entry == NOW_PRESET else entry for entry in new]
    # An argument that every old call gave may have got a default.
    new = [[*entry[:2], None] if [*entry[:2], None] in old else entry for entry in new]

    def positional(parameters):
        return [entry for entry in parameters if entry[1] in POSITIONAL]

    added = [entry for entry in new if entry not in old]
    return (
        all(entry in new for entry in old)
        and positional(new)[: len(positional(old))] == positional(old)
        and all(default is not None or kind.startswith("VAR_") for _, kind, default in added)
    )


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_no_name_parameter_flag_or_setting_has_gone_or_changed_its_default(release):
    old, new = stored(release, "surface.json"), probes.surface()
    names = old["names"].keys() - UNDOCUMENTED_NAMES
    assert names <= new["names"].keys()
    assert [
        name
        for name in names - UNDOCUMENTED_CONSTRUCTORS
        if not takes_every_old_call(new["names"][name], old["names"][name])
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
