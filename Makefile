BUILD ?= build
PYTHON := .venv/bin/python

export PYTHONPATH := $(CURDIR)/python

.PHONY: build

build: $(BUILD)/build.ninja
	@flock $(BUILD) cmake --build $(BUILD) --target _core --parallel $$(nproc)

$(BUILD)/build.ninja: | .venv
	cmake -S . -B $(BUILD) -G Ninja -DPython_EXECUTABLE=$(CURDIR)/$(PYTHON) \
	  -DPLAIT_WARNINGS_AS_ERRORS=ON -DPLAIT_BUILD_TESTS=ON

# A linked worktree borrows the environment of the main checkout.
.venv:
	ln -s "$$(git rev-parse --path-format=absolute --git-common-dir)/../.venv" $@
