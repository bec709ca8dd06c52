VERSION := 0.1.0

# Trying these on every source and header takes make a second.
MAKEFLAGS += --no-builtin-rules

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
JOBS ?= $(shell nproc 2>/dev/null || echo 1)
# Arguments for `make run` and for pytest.
ARGS ?=
PYTEST_ARGS ?=
# The series of Debian's kernels that `make test-vm` boots.
VM_KERNELS ?= 6.1 6.12

# The shell runs pkg-config when a recipe needs it, which may be after `deps` has installed it.
PACKAGES := ncursesw libnl-3.0 libnl-route-3.0 libnl-genl-3.0 inih json-c libzstd
PACKAGE_CFLAGS = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PKG_CONFIG) --cflags $(PACKAGES))))
LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm -ldl -pthread

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral -Wundef \
	-Wstrict-prototypes -Wmissing-prototypes -Wvla -Wwrite-strings $(if $(WERROR),-Werror)
LANGUAGE = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DNCURSES_WIDECHAR=1 -DVERSION='"$(VERSION)"' -Isrc $(PACKAGE_CFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) -pthread -MMD -MP
# The tests start thousands of programs. UBSan's messages are megabytes of data, which each would
# relocate and then search for leaks, so it traps instead.
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all -fsanitize-undefined-trap-on-error
CHECKED := -O1 -g -fno-omit-frame-pointer $(SANITIZE)
LINK_CHECKED = $(CC) $(CHECKED) -no-pie
SANITIZER_OPTIONS := build/checked/tests/programs/sanitizer_options.o

# --reasons is left out without these two, or with `make HAS_BPF=`.
BPF_CC ?= clang
HAS_BPF := $(shell $(PKG_CONFIG) --atleast-version=1.0 libbpf 2>/dev/null && \
	command -v $(BPF_CC) >/dev/null && echo yes)
BPF_STAMP := build/bpf/has-$(or $(HAS_BPF),none)
LEFT_OUT := %.bpf.c $(addprefix src/sources/drops/, \
	$(if $(HAS_BPF),no_tracer.c,tracer.c libbpf.c kernel_types.c))

SOURCES := $(filter-out $(LEFT_OUT),$(sort $(shell find src -name "*.c"))) \
	$(if $(HAS_BPF),build/bpf/drops_object.c)
OBJECTS := $(SOURCES:%.c=build/release/%.o)
CHECKED_OBJECTS := $(SOURCES:%.c=build/checked/%.o)
UNIT_TESTS := $(patsubst %.c,build/checked/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := build/checked/tests/unit/support.o
C_FILES := $(sort $(shell find src -name "*.[ch]")) $(wildcard tests/*/*.[ch])
# clang-tidy would need kernel headers for these.
MODULE_FILES := $(wildcard tests/vm/module/*.c)
SCRIPTS := $(wildcard scripts/*) .ci/run $(addprefix tests/vm/,fetch-kernel init make-initramfs)

# Distributions install pytest for their own python3, which need not be the first on PATH.
PYTHON ?= $(shell for python in python3 /usr/bin/python3; do \
	$$python -c 'import pytest' 2>/dev/null && break; done; echo $$python)
RUN_PYTEST := -m pytest -q -rs -p no:cacheprovider
PYTEST = PYTHONDONTWRITEBYTECODE=1 $(PYTHON) $(RUN_PYTEST)
# One run compiles the end-to-end tests into this cache, and their six parts only read it.
CACHED_PYTEST = $(PYTHON) -X pycache_prefix='$(CURDIR)/build/pycache' $(RUN_PYTEST)

.PHONY: all deps deps-lint deps-vm run test test-programs test-losses test-vm vm-images clean
.DELETE_ON_ERROR:
.SECONDARY:

all: build/nicstat-tui

deps:
	@scripts/install-deps build test

deps-lint:
	@scripts/install-deps build test lint

deps-vm:
	@scripts/install-deps build test vm

.PHONY: deps-dpdk test-dpdk
deps-dpdk:
	@scripts/install-deps build test dpdk

# These build in a second make, so that it is parallel and starts only once `deps` is done.
AFTER_DEPS := $(filter deps deps-%,$(MAKECMDGOALS))
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

run: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) all
	build/nicstat-tui $(ARGS)

test: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) test-programs
	@printf '%s\n' $(UNIT_TESTS) | \
		xargs -P $(JOBS) -I {} sh -c '{} >{}.log 2>&1; status=$$?; cat {}.log; exit $$status'
ifeq ($(PYTEST_ARGS),)
	@PYTHONDONTWRITEBYTECODE= $(CACHED_PYTEST) --collect-only tests/e2e >build/collected.log || \
		{ cat build/collected.log; exit 1; }
	seq 0 5 | xargs -P 6 -I {} env TEST_PART={}/6 PYTHONDONTWRITEBYTECODE=1 $(CACHED_PYTEST) tests/e2e
else
	$(PYTEST) tests/e2e $(PYTEST_ARGS)
endif

test-programs: all build/checked/nicstat-tui build/fake_kernel.so $(UNIT_TESTS)

test-losses: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) all build/checked/nicstat-tui
	MIXES=1000 HEALTHY_SECONDS=600 $(PYTEST) tests/e2e/loss $(PYTEST_ARGS)

test-vm: | $(AFTER_DEPS)
	@command -v qemu-system-x86_64 >/dev/null || \
		{ echo 'There is no QEMU: run make deps-vm.' >&2; exit 1; }
	@$(MAKE) $(PARALLEL) vm-images
	VM_KERNELS='$(VM_KERNELS)' $(PYTEST) -rfE --tb=short tests/vm $(PYTEST_ARGS)

vm-images: $(VM_KERNELS:%=build/vm/%/initramfs)

test-dpdk: | $(AFTER_DEPS)
	@command -v dpdk-testpmd >/dev/null || \
		{ echo 'There is no dpdk-testpmd: run make deps-dpdk.' >&2; exit 1; }
	@$(MAKE) $(PARALLEL) all build/checked/nicstat-tui
	$(PYTEST) tests/dpdk $(PYTEST_ARGS)

clean:
	rm -rf build

build/nicstat-tui: $(OBJECTS) $(BPF_STAMP)
	@echo LINK $@
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(OBJECTS) $(LIBS)

build/release/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo CC $<
	@$(COMPILE) $(CFLAGS) -c -o $@ $<

build/checked/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo CC $< with sanitizers
	@$(COMPILE) $(CHECKED) -c -o $@ $<

build/checked/nicstat-tui: $(CHECKED_OBJECTS) $(SANITIZER_OPTIONS)
	@$(LINK_CHECKED) -o $@ $^ $(LIBS)

build/checked/program.a: $(filter-out %/main.o,$(CHECKED_OBJECTS))
	@rm -f $@
	@$(AR) rcs $@ $^

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(SANITIZER_OPTIONS) build/checked/program.a
	@$(LINK_CHECKED) -o $@ $^ $(LIBS) $(shell $(PKG_CONFIG) --libs cmocka)

build/fake_kernel.so: tests/programs/fake_kernel.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) -O1 -g -fPIC -shared -o $@ $<

build/vm/%/vmlinuz: tests/vm/fetch-kernel
	tests/vm/fetch-kernel $* $(@D)

# Kbuild writes beside the source, and must not inherit our variables.
build/vm/%/standin/standin.ko: $(MODULE_FILES) tests/vm/module/Kbuild build/vm/%/vmlinuz
	@mkdir -p $(@D)
	@echo CC $< for Linux $*
	@cp tests/vm/module/* $(@D)
	@env -i PATH="$$PATH" make -s -C build/vm/$*/headers M=$(abspath $(@D)) \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules

build/vm/send-frames: tests/vm/send_frames.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) $(CFLAGS) -o $@ $<

build/vm/idle-socket: tests/vm/idle_socket.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) $(CFLAGS) -o $@ $<

build/vm/xdp-socket: tests/vm/xdp_socket.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) $(CFLAGS) -o $@ $<

build/vm/own-nic: tests/vm/own_nic.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) $(CFLAGS) -o $@ $<

build/vm/%/initramfs: tests/vm/make-initramfs tests/vm/init build/vm/%/standin/standin.ko \
		build/nicstat-tui build/vm/send-frames build/vm/own-nic build/vm/idle-socket \
		build/vm/xdp-socket $(wildcard packaging/systemd/* tests/vm/units/*)
	@echo PACK $@
	@tests/vm/make-initramfs $(@D) $(filter-out %.ko,$(filter build/%,$^)) >$@

include $(sort $(wildcard mk/*.mk))

-include $(OBJECTS:.o=.d) $(CHECKED_OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(UNIT_SUPPORT:.o=.d)
