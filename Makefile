# Every target first installs what it needs and rebuilds what has changed.
#
#   make demo      run a few programs plain and compiled
#   make test      run all tests; ONLY="pattern" selects Python tests as pytest's -k does
#   make test-pythons   test on each of Python 3.11 to 3.15 that is found, or on PYTHONS, with old and new NumPy and LLVM
#   make test-asan   run the Python tests under ASan and UBSan; ONLY selects some
#   make test-tsan   run the runtime's C++ tests under TSan
#   make wheel     build a self-contained wheel into dist/
#   make test-wheel   install that wheel outside the checkout, and test it there
#   make test-pip  do the same with `pip install` of the last commit
#   make fuzz      compare FUZZ_PROGRAMS random programs with CPython, and shrink those that differ
#   make fuzz-spirv   fuzz the SPIR-V reader and its edits under ASan for FUZZ_SECONDS
#   make bench     time the workloads; ONLY="heat3d iir_filter" selects some, and DEVICE=vulkan a GPU
#   make bench-page   time them all, and put the figures into docs/performance.md
#   make docs      list in docs/supported.md what the compiler's tables hold
#   make lint      check formatting, lints and types
#   make format    reformat all code
#   make build     build the extension module into python/plait/, which .venv/ imports
#   make setup     install the dependencies and build
#   make clean     remove what was built
#
# Each git worktree has its own build, and shares .venv/ and ccache with the main checkout.

BUILD ?= build
JOBS ?= $(shell nproc)
FUZZ_PROGRAMS ?= 2000
FUZZ_SECONDS ?= 60
BIN := .venv/bin

# This checkout's package, even where .venv/ belongs to another; and the workloads, for the benchmarks.
export PYTHONPATH := $(CURDIR)/python:$(CURDIR)/tests

# The compiler that CMake would choose. pip would call it by another name, and so miss in ccache.
wheel test-pip: export CXX := $(if $(filter default,$(origin CXX)),c++,$(CXX))

ninja = flock $(BUILD) ninja -C $(BUILD) -j $(JOBS)
cpp_files = $(shell find src tests -name '*.cpp' -o -name '*.h')
llvm_tool = $(or $(firstword $(foreach suffix,-22 -21 -20 -19,$(shell command -v $(1)$(suffix)))),$(1))

.PHONY: build setup demo test test-cpp test-python test-pythons bench bench-page docs lint lint-cpp lint-python format clean
.PHONY: wheel test-wheel test-pip
.PHONY: fuzz fuzz-spirv test-asan test-tsan
.NOTPARALLEL:

build: $(BUILD)/build.ninja
	@$(ninja) _core

setup: build

demo: build
	@$(BIN)/python benchmarks/demo.py

test: test-cpp test-python

test-cpp: $(BUILD)/build.ninja
	@$(ninja) plait_tests
	$(BUILD)/tests/cpp/plait_tests --gtest_brief=1

test-python: build
	$(BIN)/python -m pytest $(if $(ONLY),-k "$(ONLY)")

sanitize = BUILD=$(BUILD) JOBS=$(JOBS) CLANG=$(call llvm_tool,clang++) scripts/sanitize.sh

test-asan: $(BUILD)/fuzz.ready
	$(sanitize) address $(if $(ONLY),-k "$(ONLY)")

test-tsan: $(BUILD)/fuzz.ready
	$(sanitize) thread

test-pythons: $(BUILD)/develop.ready
	BUILD=$(BUILD) JOBS=$(JOBS) scripts/test_pythons.sh $(ONLY)

wheel: $(BUILD)/wheel.ready
	BUILD=$(BUILD) JOBS=$(JOBS) scripts/build_wheel.sh

test-wheel: wheel
	scripts/test_installed.sh dist/plait-*.whl

# With these settings, ccache has most of the objects.
test-pip: $(BUILD)/develop.ready
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) scripts/test_installed.sh "git+file://$(CURDIR)@$$(git rev-parse HEAD)" \
	  -Cbuild-dir=build -Ccmake.define.PLAIT_WARNINGS_AS_ERRORS=ON

fuzz: build
	$(BIN)/python -m fuzzer --count $(FUZZ_PROGRAMS) --save $(BUILD)/differences

# The corpus is kept between runs, and an input that fails is written beside it.
fuzz-spirv: $(BUILD)/fuzz/spirv
	@mkdir -p $<-corpus
	$< $<-corpus -max_total_time=$(FUZZ_SECONDS) -max_len=512 -artifact_prefix=$<-

$(BUILD)/fuzz/spirv: tests/cpp/spirv_fuzzer.cpp $(wildcard src/spirv/*) $(BUILD)/fuzz.ready | $(BUILD)/build.ninja
	@$(ninja) src/spirv/grammar_table.cpp
	@mkdir -p $(@D)
	$(call llvm_tool,clang++) -std=c++20 -O1 -gline-tables-only -Isrc -D_GLIBCXX_ASSERTIONS \
	  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	  $(filter %.cpp,$^) $(BUILD)/src/spirv/grammar_table.cpp -o $@

bench: build $(BUILD)/bench.ready
	@$(BIN)/python benchmarks/$(if $(filter-out cpu,$(DEVICE)),on_device.py $(DEVICE),bench.py) $(ONLY)

bench-page: build $(BUILD)/bench.ready
	@$(BIN)/python benchmarks/bench.py --page

docs: build
	@$(BIN)/python scripts/list_supported.py

lint: lint-python lint-cpp

lint-python: $(BUILD)/lint.ready
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

lint-cpp: $(BUILD)/build.ninja $(BUILD)/lint.ready
	@$(call llvm_tool,clang-format) --dry-run --Werror $(cpp_files)
	@printf '%s\n' $(filter %.cpp,$(cpp_files)) | \
	  xargs -n 1 -P $(JOBS) $(call llvm_tool,clang-tidy) -p $(BUILD) --quiet

format: $(BUILD)/lint.ready
	@$(call llvm_tool,clang-format) -i $(cpp_files)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

clean:
	rm -rf $(BUILD) $(BUILD)-3.* $(BUILD)-wheel $(BUILD)-asan $(BUILD)-tsan dist python/plait/_core.*.so

# From here on Ninja runs CMake again whenever that is needed.
$(BUILD)/build.ninja: | $(BUILD)/develop.ready
	cmake -S . -B $(BUILD) -G Ninja -DPython_EXECUTABLE="$$(realpath $(BIN))/python" \
	  -DPLAIT_WARNINGS_AS_ERRORS=ON -DPLAIT_BUILD_TESTS=ON

$(BUILD)/develop.ready $(BUILD)/lint.ready $(BUILD)/bench.ready $(BUILD)/fuzz.ready $(BUILD)/wheel.ready: \
    $(BUILD)/%.ready: scripts/setup.sh pyproject.toml .venv/pyvenv.cfg
	@scripts/setup.sh $*
	@mkdir -p $(BUILD) && touch $@

$(BUILD)/lint.ready $(BUILD)/bench.ready $(BUILD)/fuzz.ready $(BUILD)/wheel.ready: | $(BUILD)/develop.ready

# Made by scripts/setup.sh. While it is absent, the set-up counts as out of date.
.venv/pyvenv.cfg:
