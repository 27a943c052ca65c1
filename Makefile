# Each target sets up what it needs, in .venv and build/.

PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
PIP := $(VENV)/bin/python -m pip --disable-pip-version-check --quiet

CORE_SOURCES := CMakeLists.txt $(shell find cpp/include cpp/src cpp/bindings -type f)
CPP_FILES := $(shell find cpp bench examples -name '*.cpp' -o -name '*.hpp' -o -name '*.[ch]')

# CI sets this. A user's newer compiler may have warnings that ours lacks.
WERROR ?= OFF

.PHONY: demo test test-cpp test-packages lint format bench clean

demo: $(VENV)/gramian.done $(VENV)/demo.group
	$(VENV)/bin/python examples/flights.py

test: $(VENV)/gramian.done $(VENV)/test.group test-cpp
	$(VENV)/bin/pytest -q

test-cpp: $(VENV)/build.group
	$(VENV)/bin/cmake -S . -B build/cpp -G Ninja -DGRAMIAN_TESTS=ON -DGRAMIAN_WERROR=$(WERROR)
	$(VENV)/bin/cmake --build build/cpp
	$(VENV)/bin/ctest --test-dir build/cpp --output-on-failure

test-packages: $(VENV)/build.group
	bash .ci/check-packages

lint: $(VENV)/lint.group $(VENV)/gramian.done $(VENV)/test.group
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/clang-format --dry-run --Werror $(CPP_FILES)

format: $(VENV)/lint.group
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format
	$(VENV)/bin/clang-format -i $(CPP_FILES)

# These two variables would hold the peers' BLAS to slower kernels.
bench: $(VENV)/gramian.done $(VENV)/test.group $(VENV)/bench.group
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(VENV)/bin/pytest bench $(ARGS)

clean:
	rm -rf $(VENV) build dist

$(VENV)/pip.done:
	$(PYTHON) -m venv $(VENV)
	$(PIP) install 'pip>=25.1'
	touch $@

.PRECIOUS: $(VENV)/%.group
$(VENV)/%.group: pyproject.toml $(VENV)/pip.done
	$(PIP) install --group $*
	touch $@

$(VENV)/gramian.done: $(VENV)/build.group $(CORE_SOURCES)
	$(PIP) install --no-build-isolation --editable . \
		-C build-dir=build/python -C cmake.define.GRAMIAN_WERROR=$(WERROR)
	touch $@
