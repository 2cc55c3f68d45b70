# The Makefile includes this. These checks need other versions than .venv holds, so each has a
# virtual environment of its own.
CONFORMANCE := tests/scopa_env/envs tests/scopa_env/pictures

.PHONY: test-libraries test-oldest

test-libraries: .venv-libraries/.ready
	$(<D)/bin/python -m pytest -q -n 2 --dist loadfile tests/libraries $(ARGS)
	$(<D)/bin/mypy --cache-dir $(<D)/mypy scopa_env/adapters/*.py examples/train_*.py

test-oldest: .venv-oldest/.ready
	$(<D)/bin/python -m pytest -q -n 2 $(CONFORMANCE) $(ARGS)

# Makes the venv and installs $(2). The pins that the command $(1) prints win over constraints.txt.
define set-up
	$(PYTHON) -m venv $(@D)
	$(1) | awk -F== '!seen[tolower($$1)]++' - constraints.txt > $(@D)/constraints.txt
	$(@D)/bin/python -m pip install --quiet --no-compile -c $(@D)/constraints.txt $(2) pytest-xdist
	touch $@
endef

FLOORS := sed -nE 's/^ *"(gymnasium|pettingzoo|pillow)>=([0-9.]+).*/\1==\2/p' pyproject.toml
WITH_LIBRARIES := -e '.[sb3,tianshou,torchrl,rllib]' mypy scipy-stubs types-tqdm

.venv-libraries/.ready: pyproject.toml constraints.txt constraints-libraries.txt
	$(call set-up,cat constraints-libraries.txt,$(WITH_LIBRARIES))

.venv-oldest/.ready: pyproject.toml constraints.txt
	$(call set-up,$(FLOORS),-e '.[render]')
