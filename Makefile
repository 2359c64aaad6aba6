# Needs Python 3.11 or later, a C and a C++ compiler, and make. The rest comes from PyPI.
PYTHON ?= python3
# Holds the virtual environment and all that is built. Give each Python a folder of its own.
BUILD ?= build/default
JOBS ?= $(shell nproc)
# For `make test`: the folder or file of Python tests.
TESTS ?= tests
MARKERS = not packaging
# For `make bench`: the factor on the large inputs, and the seed of the random ones.
SCALE ?= 1
SEED ?= 0

VENV := $(BUILD)/venv
PIP := $(VENV)/bin/python -m pip --quiet --disable-pip-version-check
export PATH := $(abspath $(VENV))/bin:$(PATH)
export NAPI_PY_INSTALLED := 1

# Folders are listed too, since their dates change when a file is removed.
SOURCES := CMakeLists.txt libark_jsruntime.map \
	$(shell find cmake csrc include napi_py -name __pycache__ -prune -o -print)

.PHONY: demo test test-c test-python test-packaging docs bench install clean
.DELETE_ON_ERROR:

demo: install
	eval "$(CC) -O2 -pthread examples/simulation/host.c -o $(BUILD)/simulation \
		$$($(VENV)/bin/napi-py config --cflags --libs --embed)"
	$(BUILD)/simulation examples/simulation/steer.py

test: test-c test-python

# The C tests share the package's build tree, so they run on the library that was installed.
test-c: install
	$(VENV)/bin/cmake --build $(BUILD)/cmake --target c_tests
	$(VENV)/bin/ctest --test-dir $(BUILD)/cmake -j $(JOBS) --timeout 180 --output-on-failure \
		--no-tests=error

# Run from elsewhere, so that the source folder cannot stand in for the installed package.
test-python: install $(VENV)/extra-test $(VENV)/extra-cxx
	cd $(BUILD) && venv/bin/pytest -q -n $(JOBS) --dist loadfile -m "$(MARKERS)" \
		$(PYTEST_ARGS) "$(CURDIR)/$(TESTS)"

# These build the project anew in several ways, which takes minutes.
test-packaging:
	$(MAKE) test-python MARKERS=packaging

docs: install $(VENV)/extra-docs
	$(VENV)/bin/sphinx-build -q -W --keep-going -b html docs $(BUILD)/html
	$(VENV)/bin/sphinx-build -q -W --keep-going -b doctest docs $(BUILD)/doctest
	@echo "The manual is at $(BUILD)/html/index.html"

# Node.js and Bun are peers if they are on the PATH. With npm, Bun is fetched.
bench: install $(VENV)/extra-bench $(VENV)/extra-cxx
	-command -v bun || test -x build/node_modules/.bin/bun || npm install --silent --prefix build bun
	$(VENV)/bin/python benchmarks/run.py --scale $(SCALE) --seed $(SEED) $(AREAS)

install: $(VENV)/installed

clean:
	rm -rf build

# Installs one list of requirements from pyproject.toml.
install_list = $(VENV)/bin/python -c 'import tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))$(1), sep="\n")' > $@.txt \
	&& $(PIP) install -r $@.txt $(2) && touch $@

$(VENV)/build-tools: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or \
		sys.exit("napi_py needs Python 3.11 or later: run make PYTHON=path/to/python")'
	$(PYTHON) -m venv $(VENV)
	@$(call install_list,["build-system"]["requires"],cmake ninja)

$(VENV)/extra-%: $(VENV)/build-tools
	@$(call install_list,["project"]["optional-dependencies"]["$*"])

$(VENV)/installed: $(VENV)/build-tools $(SOURCES)
	$(PIP) install --no-build-isolation --config-settings=build-dir=$(BUILD)/cmake \
		--config-settings=cmake.define.ARK_TESTS=ON .
	@touch $@
