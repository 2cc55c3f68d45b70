"""Config files and overrides, up to the settings that a job is given."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from agents.cli import evaluate, train
from agents.evaluation.config import EvaluateConfig
from agents.runtime.settings import CONFIGS, dotted
from agents.training.config import TrainConfig
from tests.helpers import ROOT


@pytest.fixture
def jobs(run, monkeypatch):
    """Runs scopa-train without training, and gives each job's checked settings."""

    def jobs(line):
        found = []

        def work(**settings):
            found.append(TrainConfig.parse(settings))
            if "out" in settings:
                write(Path(settings["out"], "agent"), "")

        monkeypatch.setattr(train, "_train", work)
        run(train, *line.split())
        return found

    return jobs


def write(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))


@pytest.mark.parametrize(
    ("header", "encoding"),
    [("# @package _global_\n", "utf-8"), ("# @package _global_\r\n", "utf-8-sig"), ("", "utf-16")],
)
def test_an_experiment_is_a_file_in_a_group_of_ones_own(jobs, header, encoding):
    text = "defaults:\n  - override /network: large\ngame: scopone\nppo:\n  lr: 1e-3\n"
    write("c/experiment/Big.yaml", header + text, encoding)
    [job] = jobs("--config-dir c +experiment=big seed=3")
    assert (job.game, job.ppo.lr, job.network.trunk, job.seed) == ("scopone", 0.001, 256, 3)


@pytest.mark.parametrize(
    ("line", "rewards"),
    [
        ("reward={scope:2,cards:-0.5}", [{"scope": 2, "cards": -0.5}]),
        ("reward.scope=2 reward.napola=0 rules.napola=true", [{"scope": 2, "napola": 0}]),
        ("-cn shaped reward.cards=0", [{"scope": 3, "cards": 0}]),
        ("-cn shaped reward=win", ["win"]),
        ("-m reward.scope=1,2", ["points", {"scope": 2}]),
        ("-m reward=win,{scope:2}", ["win", {"scope": 2}]),
    ],
)
def test_a_reward_is_a_name_or_weights(jobs, line, rewards):
    write("shaped.yaml", "reward:\n  scope: 3\n")
    assert [job.reward for job in jobs(line)] == rewards


def test_an_evaluation_takes_an_experiment_too(run):
    write("c/experiment/x.yaml", "# @package _global_\nplayers: [expert, random]\nmatches: 2\n")
    run(evaluate, "--config-dir", "c", "+experiment=x", "deals=3", "out=a")
    settings = json.loads(Path("a/results.json").read_text())["settings"]
    assert (settings["players"], settings["deals"]) == (["expert", "random"], 3)


@pytest.mark.parametrize(
    ("file", "flags"),
    [("my.yaml", "--config-name my"), ("c/my.yaml", "--config-dir c --config-name my"),
     ("c/my.yml", "-cn c/my.yml"), ("c/train.yaml", "--config-path c"),
     ("train.yaml", "--config-name train.yaml")],
)  # fmt: skip
def test_a_plain_file_is_found_and_builds_on_the_defaults(jobs, file, flags):
    write(file, "game: Scopone\nnetwork: large\nrules:\n  napola: true\n")
    [job] = jobs(f"{flags} ppo.lr=0.5")
    assert (job.game, job.network.trunk, job.rules, job.ppo.lr) == (
        "scopone",
        256,
        {"napola": True},
        0.5,
    )
    assert len(list(Path().iterdir())) == 1


@pytest.mark.parametrize(
    "defaults",
    ["", "defaults: [train, _self_]", "defaults: [base]", "defaults: [{game: scopone_classico}]",
     "defaults: [train_defaults, {game: scopa}, {network: null}, {recipe: null}, quiet_hydra]"],
)  # fmt: skip
def test_the_command_line_beats_a_file(jobs, defaults):
    write("c/base.yaml", "defaults: [train, _self_]\ngame: scopone\n")
    write("c/my.yaml", f"{defaults}\ngame: scopone\nminutes: 9\nnetwork: {{trunk: 8, gate: false}}")
    [job] = jobs("-cd c -cn my")
    assert (job.game, job.network.trunk, job.minutes) == ("scopone", 8, 9)
    [job] = jobs("-cd c -cn my game=scopa network=large deals=5")
    assert (job.game, job.network.trunk, job.network.gate, job.minutes) == (
        "scopa",
        256,
        False,
        None,
    )
    [job] = jobs("-cd c -cn my recipe=scopa network.trunk=7")
    assert (job.game, job.network.trunk, job.ppo.games, job.minutes) == ("scopa", 7, 16384, None)


def test_the_command_line_beats_an_experiment_and_a_recipe(jobs):
    write("c/experiment/x.yaml", "# @package _global_\ngame: scopone\nout: runs/${game}\n")
    found = jobs("-m -cd c +experiment=x game=glob(*,exclude=[scopone,*_tiny,*_small])")
    assert [(job.game, job.out) for job in found] == [
        (g, f"runs/{g}") for g in ("scopa", "scopone_classico")
    ]
    assert sorted(path.name for path in Path("runs").iterdir()) == ["scopa", "scopone_classico"]
    [job] = jobs("recipe=scopone game=scopa minutes=1")
    assert (job.game, job.minutes, job.deals) == ("scopa", 1, None)
    [job] = jobs("recipe=scopone network=null")
    assert (job.game, job.network.trunk) == ("scopone", 96)


def test_the_printed_config_is_the_one_that_would_run(run):
    write("my.yaml", "game: scopone\nseed: 4\n")
    write("saved.yaml", text := run(train, "-cn", "my", "game=scopa", "--cfg", "job"))
    assert "game: scopa\n" in text
    assert "seed: 4\n" in text
    assert run(train, "-cn", "saved", "--cfg", "job") == text


def test_each_option_of_a_swept_group_beats_a_file_only_where_it_sets_something(jobs):
    write("c/network/thin.yaml", "critic: 4\n")
    write("c/recipe/plain.yaml", "seed: 2\n")
    write("c/my.yaml", "network: {trunk: 8}\n")
    write("c/other.yaml", "network: history\n")
    found = jobs("-m -cd c -cn my network=thin,large")
    assert [(job.network.trunk, job.network.critic) for job in found] == [(8, 4), (256, 256)]
    found = jobs("-m -cd c -cn other recipe=plain,scopa")
    assert [(job.network.history, job.network.trunk) for job in found] == [(32, 96), (0, 256)]


@pytest.mark.parametrize("word", ["+experiment=x", "experiment=x", "+experiment=[x]"])
def test_an_experiment_beats_a_file_and_gives_way_to_our_groups(jobs, word):
    write("c/my.yaml", "game: scopa_tiny\nnetwork: large\nseed: 1\n")
    write("c/experiment/x.yaml", "defaults: [{/game: scopone}]\nnetwork: history\nseed: 2\n")
    [job] = jobs(f"-cd c -cn my {word}")
    assert (job.game, job.network.trunk, job.network.history, job.seed) == ("scopone", 96, 32, 2)
    [job] = jobs(f"-cd c -cn my recipe=scopa {word}")
    assert (job.game, job.network.trunk, job.network.history, job.seed) == ("scopa", 256, 0, 2)


def test_a_file_sets_keys_on_top_of_the_group_that_it_chooses(jobs):
    write("my.yaml", "defaults: [{override /network: large}]\nnetwork: {trunk: 8}\n")
    [job] = jobs("-cn my")
    assert (job.network.trunk, job.network.critic) == (8, 256)


def test_a_file_may_name_its_package_and_hydras_search_path(jobs):
    write("c/speed/fast.yaml", "# A comment.\n# @package ppo\nlr: 0.5\n")
    write("more/size/s.yaml", "# @package _global_\ndeals: 7\n")
    write("c/my.yaml", f"defaults: [{{size: s}}]\nhydra: {{searchpath: ['{Path.cwd()}/more']}}\n")
    [job] = jobs("-cd c -cn my +speed=fast")
    assert (job.ppo.lr, job.deals) == (0.5, 7)


@pytest.mark.parametrize(("command", "schema"), [(train, TrainConfig), (evaluate, EvaluateConfig)])
def test_help_prints_every_setting_with_its_description(run, capsys, command, schema):
    with pytest.raises(SystemExit, match="0"):
        run(command, "--help")
    text = " ".join(capsys.readouterr().out.split())
    assert "game: scopa, scopa_small" in text
    assert "seed=0 The seed" in text
    assert "[> 0; <= 1,024]" in text
    assert ("[deal or match]" in text) == (command is train)
    for key, setting in schema.describe().items():
        assert setting.description
        assert re.search(rf" {re.escape(key)}(=\S+)? {re.escape(setting.description)}", text)


def test_our_files_repeat_no_default():
    defaults = dict(dotted(TrainConfig().model_dump()))
    for path in [*CONFIGS.glob("*.yaml"), *CONFIGS.glob("network/*.yaml")]:
        prefix = "network." * (path.parent.name == "network")
        for key, value in dotted(yaml.safe_load(path.read_text()), prefix):
            assert key not in defaults or value != defaults[key], path


def test_nothing_uses_hydras_internals():
    sources = (ROOT / "agents").rglob("*.py")
    assert [path for path in sources if re.search(r"hydra\._", path.read_text("utf-8"))] == []


def test_a_copy_of_our_configs_serves_as_the_config_path(jobs):
    shutil.copytree(CONFIGS, "c")
    write("c/network/large.yaml", "trunk: 5\n")
    [job] = jobs(f"--config-path {Path('c').resolve()} network=large game=scopone")
    assert (job.network.trunk, job.game) == (5, "scopone")


def test_a_sweep_goes_where_its_file_and_hydras_settings_say(jobs):
    write(
        "my.yaml", "out: mine\nhydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n      seed: 1,2\n"
    )
    found = jobs("-cn my hydra.sweep.subdir=s${seed}")
    assert [Path(job.out).relative_to(Path.cwd()).parts for job in found] == [
        ("mine", "s1"),
        ("mine", "s2"),
    ]
    assert Path("mine/multirun.yaml").exists()


def test_a_folder_named_like_a_setting_is_no_group(jobs):
    write("my.yaml", "seed: 1\n")
    write("out/multirun.yaml", "")
    assert jobs("-cn my out=elsewhere")[0].out == "elsewhere"


def test_flags_that_do_not_go_together_are_refused(run, capsys):
    with pytest.raises(SystemExit, match="Add --cfg job"):
        run(train, "--resolve")
    with pytest.raises(SystemExit, match="2"):
        run(train, "--multirun", "--cfg", "job")
    assert "not allowed with" in capsys.readouterr().err


def test_a_key_can_be_deleted_and_cmd_exe_may_leave_its_quotes(jobs):
    [job] = jobs("recipe=scopa ~threads 'network.scorer=[4,2]'")
    assert (job.threads, job.network.scorer) == (None, [4, 2])


def test_the_shell_can_complete_a_setting(run, monkeypatch):
    monkeypatch.setenv("COMP_LINE", "scopa-train minu")
    assert run(train, "-sc", "query=bash").strip() == "minutes="


@pytest.mark.parametrize(
    "line",
    ["deals=10.000", "deals=1.000.000", "deals=10,000", "-m deals=500,1.000", "ppo.games=1.024",
     "ppo={games:1.024}", "network.scorer=[8,1.000]", "seed=1.000", "rules.target=1.000"],
)  # fmt: skip
def test_a_count_with_grouped_digits_is_refused(jobs, line):
    with pytest.raises(SystemExit, match=r"is ambiguous for .* as in 1\d{3,}\.$"):
        jobs(line)


def test_other_ways_to_write_a_number_still_work(jobs):
    found = jobs("-m deals=1e4,10_000,10.0,100,200 ppo.max_grad_norm=1.000")
    assert [job.deals for job in found] == [10_000, 10_000, 10, 100, 200]


@pytest.mark.parametrize(
    ("text", "message"),
    [("deals: 10.000", "ambiguous for deals"), ("ppo: {games: 010}", "base 10"),
     ("minutes: 1:30", "base 10"), ("deals=10", "holds no settings"), ("seed: [", "Cannot use"),
     ("seed: 1\nseed: 2", "duplicate key"), ("minuts: 1", "Did you mean 'minutes'"),
     ("network: huge", "Choose from: history, large"), ("defaults: 3", "must be a list"),
     ("defaults: [3]", "must be a list"), ("defaults: [my]", "includes itself"),
     ("1: 2", "setting '1'"),
     ("ppo: {lr: 1}\nppo.lr: 2", "twice"), ("ppo.games: 1.024", "ambiguous"),
     pytest.param("#" * (2**20 + 1), "1 MiB", id="too large"),
     ("defaults: [nothing]", "nothing"), ("out: più", "not text in UTF-8")],
)  # fmt: skip
def test_a_bad_file_is_refused_with_its_cause(jobs, text, message):
    write("my.yaml", text, "latin-1")
    with pytest.raises(SystemExit, match=f"(?s)^Error: .*{message}"):
        jobs("-cn my")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-cn none", "no config 'none'"),
        ("-cd none", "no folder"),
        ("+experiment=x", "--config-dir"),
    ],
)
def test_a_missing_file_is_refused_with_the_way_out(jobs, line, message):
    with pytest.raises(SystemExit, match=message):
        jobs(line)


def test_the_later_budget_replaces_one_of_the_other_kind(jobs, run):
    write("my.yaml", "recipe: scopone\nminutes: 30\n")
    write("c/experiment/quick.yml", "deals: 20\n")
    found = jobs("-cn my") + jobs("-cn my -cd c +experiment=quick")
    assert [(job.minutes, job.deals) for job in found] == [(30, None), (None, 20)]
    assert "minutes: null\ndeals: 8\n" in run(train, "-cn", "my", "deals=8", "--cfg", "job")


def test_a_file_may_spell_keys_as_the_command_line_does_and_null_undoes_its_group(jobs):
    write("my.yaml", "ppo.lr: 0.5\nppo:\nrules.napola: true\nnetwork: large\n")
    [job] = jobs("-cn my network=null recipe=null")
    assert (job.ppo.lr, job.rules, job.network.trunk) == (0.5, {"napola": True}, 96)


def test_a_duration_that_looks_like_thousands_is_read_with_a_warning(jobs):
    with pytest.warns(UserWarning, match="read as 1.5. For 1500, write 1500"):
        assert jobs("minutes=1.500")[0].minutes == 1.5


def test_a_group_that_a_file_leaves_open_can_be_swept(jobs):
    write("c/my.yaml", "defaults:\n  - train\n  - size: ???\n")
    for deals in (1, 2):
        write(f"c/size/s{deals}.yaml", f"deals: {deals}\n")
    assert [job.deals for job in jobs("-m -cd c -cn my size=s1,s2")] == [1, 2]


@pytest.mark.parametrize(
    ("words", "pools"),
    [("opponent=[2*self,past,ismcts:10]", [["2*self", "past", "ismcts:10"]]),
     ("opponent={self:2,ismcts:9:0.5}", [["2*self", "0.5*ismcts:9"]]),
     ("opponent=past", [["past"]]),
     ("opponent=hard:runs/a,b", ["hard:runs/a,b"]),
     ("opponent=greedy,[self,past],[expert] -m", ["greedy", ["self", "past"], ["expert"]])],
)  # fmt: skip
def test_a_pool_is_a_name_a_list_or_a_mapping(jobs, words, pools):
    assert [job.opponent for job in jobs(words)] == pools


def test_pools_algorithms_and_options_are_quoted_by_their_types(jobs):
    own = "algorithm=pathlib.Path"  # Parsing imports it, and this test also runs without PyTorch.
    [job] = jobs(f"game=scopone partner=[self,expert] {own} options.lr=0.1 network=history")
    assert (job.partner, job.options, job.network.history) == (["self", "expert"], {"lr": 0.1}, 32)
    assert [job.section for job in jobs("algorithm=MMD,dmc -m")] == ["mmd", "dmc"]
    assert [job.section for job in jobs("algorithm=choice(mmd,dmc) -m")] == ["mmd", "dmc"]
    assert jobs(f"{own} options.deep.er=1")[0].options == {"deep": {"er": 1}}


def test_a_class_in_place_of_a_networks_preset_is_a_custom_network(jobs):
    [job] = jobs("network=mine.Net network.options.size=4")
    assert (job.network.custom, job.network.options) == ("mine.Net", {"size": 4})
    assert jobs("network=tokens.yaml")[0].network.tokens
