# Installs the C library. Other folders add their own prerequisites to `install`.

LIBDIR     ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

.PHONY: install install-library
install: install-library

install-library: $(BUILD)/libewise.a $(BUILD)/libewise.so
	install -d '$(DESTDIR)$(INCLUDEDIR)' '$(DESTDIR)$(LIBDIR)/pkgconfig'
	install -m 644 include/ewise.h '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $(BUILD)/libewise.a '$(DESTDIR)$(LIBDIR)'
	install -m 755 $(BUILD)/libewise.so '$(DESTDIR)$(LIBDIR)/libewise.so.$(VERSION)'
	ln -sf libewise.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libewise.so'
	printf '%s\n' 'includedir=$(INCLUDEDIR)' 'libdir=$(LIBDIR)' '' 'Name: ewise' \
	    'Description: Compiles NumPy-style array expressions into fused kernels' \
	    'Version: $(VERSION)' 'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -lewise' \
	    'Libs.private: -pthread $(LIBS)' > '$(DESTDIR)$(LIBDIR)/pkgconfig/ewise.pc'
	chmod 644 '$(DESTDIR)$(LIBDIR)/pkgconfig/ewise.pc'

# The runtime's benchmarks reach the driver through the library, so they build without one.
.PHONY: runtime-bench
runtime-bench: $(BUILD)/runtime-bench

$(BUILD)/runtime-bench: $(patsubst %.c,$(BUILD)/%.o,$(wildcard bench/runtime/*.c)) $(BUILD)/libewise.a
	$(LINK) $^ $(LIBS) -o $@

# This test stands between the library and the allocator, to fail each allocation in turn.
$(BUILD)/tests/unit/failures: UNIT_LIBS = \
    $(patsubst %,-Xlinker --wrap=%,malloc calloc realloc aligned_alloc free)
