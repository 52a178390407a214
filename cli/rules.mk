# The ewise command. Only it links the libraries for file formats.

CLI_SOURCES := $(wildcard cli/*.c cli/files/*.c)
CLI_LIBS    := -lzip -lcsv -lpng -ljpeg

all: $(BUILD)/ewise

$(BUILD)/ewise: $(CLI_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libewise.a
	$(LINK) $^ $(CLI_LIBS) $(LIBS) -o $@

.PHONY: install install-cli
install: install-cli
install-cli: $(BUILD)/ewise
	install -D $< $(DESTDIR)$(PREFIX)/bin/ewise
	install -D -m 644 cli/ewise.1 $(DESTDIR)$(PREFIX)/share/man/man1/ewise.1
	install -D -m 644 cli/ewise.bash $(DESTDIR)$(PREFIX)/share/bash-completion/completions/ewise

# libFuzzer on the .npy and CSV readers. The target brings its own memory.c and report.c.
# A failure skips the clean-up of libcsv, so leaks are not looked for.
FUZZ_FILES := tests/fuzz/files.c cli/array.c cli/text.c cli/files/npy.c \
              $(filter-out %/csv_write.c,$(wildcard cli/files/csv_*.c))

$(BUILD)/fuzz/files: $(FUZZ_FILES) $(BUILD)/libewise.a
	@mkdir -p $@-corpus
	clang -std=c11 $(INCLUDES) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	    $^ -lcsv $(LIBS) -o $@

.PHONY: fuzz fuzz-files
fuzz: fuzz-files
fuzz-files: $(BUILD)/fuzz/files
	ASAN_OPTIONS=detect_leaks=0 $< -max_total_time=$(or $(FUZZ_SECONDS),30) -max_len=512 -dict=tests/fuzz/files.dict \
	    -artifact_prefix=$<- $<-corpus
