# The Makefile includes this. These checks need other versions than .venv holds, so each has a
# virtual environment of its own.
# The variable only matters where pyenv provides the Pythons.
NEWEST_PYTHON ?= PYENV_VERSION=3.13 python3.13
# Between them, these use every dependency.
ON_OLDEST := $(addprefix tests/,scopa_env/envs scopa_env/pictures scopa_env/test_threads.py \
	scopa_env/engine/test_cache.py agents/cli agents/comparison agents/networks \
	agents/evaluation/statistics scopa_table/storage)
ON_NEWEST := $(addprefix tests/,scopa_env/envs/test_copies.py scopa_env/game/test_cards.py \
	scopa_env/game/test_from_cards.py scopa_env/game/test_records.py scopa_env/game/test_view.py \
	scopa_env/game/test_batches.py scopa_env/engine/test_playthroughs.py \
	agents/cli/test_hydra.py scopa_table/storage)

.PHONY: test-libraries test-oldest test-newest

test-libraries: .venv-libraries/.ready
	$(<D)/bin/python -m pytest -q -n 2 --dist loadfile tests/libraries $(ARGS)
	$(<D)/bin/mypy --cache-dir $(<D)/mypy scopa_env/adapters/*.py examples/train_*.py \
		examples/self_play examples/language_models

# These two mostly compile, which a second worker would only repeat.
# The long simulations of intervals call nothing that the quick tests of the statistics do not.
# Another numba would keep replacing the machine code of .venv's.
test-oldest: .venv-oldest/.ready
	NUMBA_CACHE_DIR=$(CURDIR)/$(<D)/kernels $(<D)/bin/python -m pytest -q -m "not browser" \
		-k "not covers_the_truth and not half_the_decks" $(ON_OLDEST) $(ARGS)

test-newest: .venv-newest/.ready
	$(<D)/bin/python -m pytest -q $(ON_NEWEST) $(ARGS)

# Makes the venv and installs $(2). The pins that the command $(1) prints win over constraints.txt.
define set-up
	$(PYTHON) -m venv $(@D)
	$(1) | awk -F== '!seen[tolower($$1)]++' - constraints.txt > $(@D)/constraints.txt
	$(@D)/bin/python -m pip install --quiet --no-compile -c $(@D)/constraints.txt $(2) pytest-xdist
endef

# Every floor before the RL libraries' extras, as a pin. PyTorch's would be gigabytes of CUDA.
FLOORS := sed -n '/^dependencies/,/^sb3/p' pyproject.toml | grep -oE '[a-z0-9-]+>=[0-9.]+' \
	| grep -vE '^(torch|sb3-contrib)>' | sed 's/>=/==/'
FOR_TESTS := httpx psutil
WITH_EXTRAS := -e '.[render,table]'
WITH_LIBRARIES := -e '.[sb3,tianshou,torchrl,rllib,openai,trl]' mypy scipy-stubs types-tqdm

.venv-libraries/.ready: pyproject.toml constraints.txt constraints-libraries.txt
	$(call set-up,cat constraints-libraries.txt,$(WITH_LIBRARIES))
	touch $@

.venv-oldest/.ready: pyproject.toml constraints.txt constraints-oldest.txt
	$(call set-up,$(FLOORS) | cat - constraints-oldest.txt,$(WITH_EXTRAS) $(FOR_TESTS))
	touch $@

# This one goes without PyTorch, for the same reason.
.venv-newest/.ready: PYTHON := $(NEWEST_PYTHON)
.venv-newest/.ready: pyproject.toml constraints.txt
	$(call set-up,true,$$($(FLOORS) | cut -d= -f1 | grep -vE 'tensorboard|moviepy|pygame') $(FOR_TESTS))
	$(@D)/bin/python -m pip install --quiet --no-deps -e .
	touch $@
