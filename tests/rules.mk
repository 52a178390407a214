# The demo, the tests and the linters. demo, test, test-gpu and lint first install what they lack;
# check and check-style do not. With PREBUILT=1 the tests take $(BUILD) and $(PYTHON) as they are.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TIDY_FILES  = $(wildcard $(OBJECTS:$(BUILD)/%.o=%.c)) $(CLI_SOURCES) \
              $(wildcard python/*.c tests/unit/*.c tests/fuzz/*.c bench/runtime/*.c)
C_FILES     = $(shell find $(filter-out build/ kernels_out/ shared/,$(wildcard */)) \
                  -name golden -prune -o -name build -prune -o -regex '.*\.\(c\|h\|cu\)' -print)
PYTHON_SOURCES = python/ewise $(shell find python examples bench -name ewise -prune -o -name '*.py' -print)

JOBS    = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE = $(MAKE) --no-print-directory $(JOBS)
SET_UP  = PYTHON='$(PYTHON)' scripts/set-up
WORKERS = $(shell $(PYTHON) -c 'import xdist; print("-n auto --dist worksteal")' 2>/dev/null)

.PHONY: demo test test-gpu lint unit-tests check check-style check-format check-python

demo:
	@$(SET_UP) demo
	+@$(SUBMAKE) -s $(BUILD)/ewise
	$(BUILD)/ewise run 'a*x + y' a=2 x='f32([1, 2, 3])' y='f32([10, 20, 30])'

test-gpu: export EWISE_REQUIRE_GPU = 1
test test-gpu:
	+@python=$$($(if $(PREBUILT),echo $(PYTHON),$(SET_UP) test)) && \
	    $(SUBMAKE) -s PYTHON="$$python" check

lint:
	+@python=$$($(SET_UP) lint) && $(SUBMAKE) -s -k PYTHON="$$python" check-style

unit-tests: $(UNIT_TESTS)

$(UNIT_TESTS): %: %.o $(BUILD)/libewise.a
	$(LINK) $^ $(UNIT_LIBS) -lcmocka $(LIBS) -o $@

# Some tests run make themselves, and must not inherit this one's settings.
check: $(if $(PREBUILT),,all python unit-tests)
	env -u MAKEFLAGS -u MAKELEVEL EWISE_BUILD=$(BUILD) $(PYTHON) -m pytest $(WORKERS) $(PYTEST_FLAGS)

check-style: check-format check-python $(TIDY_FILES:%=tidy/%)

check-format:
	clang-format --dry-run --Werror $(C_FILES)

check-python:
	$(PYTHON) -m ruff format --check --quiet .
	$(PYTHON) -m ruff check --quiet .
	$(PYTHON) -m mypy $(PYTHON_SOURCES)

tidy/%: % $(BUILD)/frontend/grammar.h
	clang-tidy --quiet $< -- -std=c11 $(WARNINGS) $(INCLUDES) -isystem $(PYTHON_INCLUDE) \
	    -fno-caret-diagnostics

-include tests/fuzz/rules.mk
