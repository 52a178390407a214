# The unit programs, and the targets that run the tests and the linters.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))

.PHONY: unit-tests
unit-tests: $(UNIT_TESTS)

$(UNIT_TESTS): %: %.o $(BUILD)/libewise.a
	$(LINK) $^ $(UNIT_LIBS) -lcmocka $(LIBS) -o $@
