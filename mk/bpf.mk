# The program that --reasons attaches, compiled for the kernel and embedded as an array.

BPF_ENDIAN = $(if $(shell echo __BYTE_ORDER__ | $(CC) -E -P - | grep 4321),bpfeb,bpfel)
BPF_FLAGS = -target $(BPF_ENDIAN) -O2 -g -Wall $(if $(WERROR),-Werror) -Isrc \
	-fdebug-compilation-dir=. $(shell $(PKG_CONFIG) --cflags libbpf) \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch)

build/bpf/drops.o: src/sources/drops/drops.bpf.c src/sources/drops/maps.h mk/bpf.mk
	@mkdir -p $(@D)
	@echo CC $< for the kernel
	@$(BPF_CC) $(BPF_FLAGS) -c -o $@ $<

build/bpf/drops_object.c: build/bpf/drops.o
	@{ echo '#include <stddef.h>'; echo '_Alignas(8) const unsigned char drops_object[] = {'; \
		od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; \
		echo '}; const size_t drops_object_size = sizeof drops_object;'; } >$@

# Linking again is what notices that clang or libbpf has come or gone.
ifeq ($(wildcard $(BPF_STAMP)),)
.PHONY: $(BPF_STAMP)
endif
$(BPF_STAMP):
	@mkdir -p $(@D)
	@rm -f build/bpf/has-*
	@$(if $(HAS_BPF),,echo 'Leaving out --reasons, which needs clang and libbpf 1.0: run make deps.')
	@touch $@

.PHONY: bench-reasons
bench: bench-reasons
bench-reasons: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) build/nicstat-tui build/bench/flood
	@unshare --net $(PYTHON) bench/reasons.py

build/bench/flood: bench/flood.c Makefile
	@mkdir -p $(@D)
	@echo CC $<
	@$(COMPILE) $(CFLAGS) -o $@ $<
