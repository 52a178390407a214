# `make fuzz` runs each libFuzzer target of this folder for FUZZ_SECONDS, under the sanitizers.
# A target NAME.c may have a dictionary NAME.dict and first inputs in NAME.seeds.

FUZZ_SECONDS ?= 900
FUZZ_NAMES   ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_BUILD   := $(BUILD)/tests/fuzz
FUZZERS      := $(FUZZ_NAMES:%=$(FUZZ_BUILD)/%)

.PHONY: fuzz run-fuzzers
fuzz:
	$(MAKE) run-fuzzers BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
	    SANITIZE=fuzzer-no-link,address,undefined

run-fuzzers: $(FUZZERS:%=%.run)

FUZZED_COMMAND := $(FUZZ_BUILD)/command/stand_in.o $(patsubst %.c,$(BUILD)/%.o, \
                      $(filter-out cli/main.c cli/memory.c cli/report.c,$(CLI_SOURCES)))
$(FUZZ_BUILD)/files $(FUZZ_BUILD)/words: $(FUZZED_COMMAND)
$(FUZZ_BUILD)/files $(FUZZ_BUILD)/words: WRAPPED := csv_init
$(FUZZ_BUILD)/words: WRAPPED += malloc ew_constant ew_run open_input
-include $(wildcard $(FUZZ_BUILD)/command/*.d)

$(FUZZERS): %: %.o $(BUILD)/libewise.a
	$(LINK) -fsanitize=fuzzer $(WRAPPED:%=-Wl,--wrap=%) $(filter %.o,$^) $(BUILD)/libewise.a \
	    $(CLI_LIBS) $(LIBS) -o $@

$(FUZZERS:%=%.run): $(BUILD)/%.run: $(BUILD)/%
	@mkdir -p $<.corpus
	$< $<.corpus $(wildcard $*.seeds) $(addprefix -dict=,$(wildcard $*.dict)) \
	    -artifact_prefix=$<- -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 \
	    -close_fd_mask=1 -print_final_stats=1
