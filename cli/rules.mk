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
