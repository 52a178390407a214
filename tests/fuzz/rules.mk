# `make fuzz` runs each libFuzzer target of this folder for FUZZ_SECONDS, under the sanitizers.
# A target NAME.c may have a dictionary NAME.dict, and link more objects as prerequisites.

FUZZ_SECONDS ?= 900
FUZZ_NAMES   ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZERS      := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/%)

.PHONY: fuzz run-fuzzers
fuzz:
	$(MAKE) run-fuzzers BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
	    SANITIZE=fuzzer-no-link,address,undefined

run-fuzzers: $(FUZZERS:%=%.run)

$(FUZZERS): %: %.o $(BUILD)/libewise.a
	$(LINK) -fsanitize=fuzzer $^ $(BUILD)/libewise.a $(FUZZ_LIBS) $(LIBS) -o $@

$(FUZZERS:%=%.run): $(BUILD)/%.run: $(BUILD)/%
	@mkdir -p $<.corpus
	$< $<.corpus $(wildcard $*.seeds) $(addprefix -dict=,$(wildcard $*.dict)) \
	    -artifact_prefix=$<- -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 \
	    -print_final_stats=1
