# The Python package, in $(BUILD)/python/ewise. One build serves Python 3.11 and later.

PYTHON ?= python3
PYTHON_INCLUDE := $(shell $(PYTHON) -c 'import sys, sysconfig; \
    sys.version_info >= (3, 11) and print(sysconfig.get_path("include"))' 2>/dev/null)
PYTHON_HEADER  := $(wildcard $(PYTHON_INCLUDE)/Python.h)
PYTHON_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard python/*.c))
PYTHON_FILES   := $(addprefix $(BUILD)/,$(wildcard python/ewise/*.py*) python/ewise/py.typed)

.PHONY: python
python: $(BUILD)/python/ewise/_core.abi3.so $(PYTHON_FILES)
all: $(if $(PYTHON_HEADER),python)

$(PYTHON_OBJECTS): INCLUDES += -isystem $(if $(PYTHON_HEADER),$(PYTHON_INCLUDE),$(error \
    the Python package needs Python 3.11 or later and its headers (python3-dev)))

$(BUILD)/python/ewise/_core.abi3.so: $(PYTHON_OBJECTS) $(BUILD)/libewise.a
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL $^ $(LIBS) -o $@

$(PYTHON_FILES): $(BUILD)/%: %
	install -D -m 644 $< $@
