# The scanner, the parser and the table of definitions are generated into the build folder.

FLEX  ?= flex
BISON ?= bison

FRONTEND_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard frontend/parse/*.c frontend/check/*.c))
OBJECTS += $(FRONTEND_OBJECTS)
$(BUILD)/libewise.a $(BUILD)/libewise.so: $(FRONTEND_OBJECTS)

need = @command -v $(1) >/dev/null || { echo "$(1) is needed to build ewise: install it" >&2; exit 1; }

$(BUILD)/frontend/grammar.c $(BUILD)/frontend/grammar.h &: frontend/grammar.y
	$(call need,$(BISON))
	@mkdir -p $(@D)
	$(BISON) -Wall -Werror --header=$(@D)/grammar.h -o $(@D)/grammar.c $<

$(BUILD)/frontend/scanner.c: frontend/scanner.l
	$(call need,$(FLEX))
	@mkdir -p $(@D)
	$(FLEX) -o $@ $<

$(BUILD)/frontend/scanner.o $(BUILD)/frontend/grammar.o: %.o: %.c $(BUILD)/frontend/grammar.h
	$(COMPILE) -Wno-unused-parameter -Wno-unused-function -c $< -o $@

$(BUILD)/frontend/definitions.def: frontend/definitions.awk \
        $(addprefix frontend/arithmetic/,real.h complex.h elementary.h) frontend/ops.def
	@mkdir -p $(@D)
	awk -f $^ > $@

$(BUILD)/frontend/number.o tidy/frontend/number.c: $(BUILD)/frontend/definitions.def
