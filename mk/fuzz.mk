# libFuzzer on every parser. See docs/internals/testing.md.
.PHONY: deps-fuzz fuzz

FUZZ_CC ?= clang
# Which targets to run, for how long each, and with what further arguments for libFuzzer.
FUZZ ?= $(shell sed -n 's/^ *X(\([a-z]*\)).*/\1/p' tests/fuzz/target.h)
FUZZ_SECONDS ?= 60
FUZZ_ARGS ?=

FUZZ_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_MAINS := $(addprefix tests/fuzz/,libfuzzer.c rerun.c open_recording.c)
FUZZ_HARNESS := $(filter-out $(FUZZ_MAINS),$(wildcard tests/fuzz/*.c))
FUZZ_OBJECTS := $(patsubst %.c,build/fuzz/%.o, \
	$(filter-out src/main.c,$(SOURCES)) $(FUZZ_HARNESS) tests/fuzz/libfuzzer.c)
FUZZ_WRAPS = $(shell sed -n 's/^STAND_IN.[^,]*, \([a-z_]*\),.*/-Wl,--wrap=\1/p' tests/fuzz/world.c)

deps-fuzz:
	@scripts/install-deps build test fuzz

fuzz: | $(AFTER_DEPS)
	@command -v $(FUZZ_CC) >/dev/null || \
		{ echo 'There is no $(FUZZ_CC): run make deps-fuzz.' >&2; exit 1; }
	@$(MAKE) $(PARALLEL) build/fuzz/fuzzer build/checked/open_recording
	@$(PYTHON) -B tests/fuzz/seeds.py build/fuzz/corpus build/checked/open_recording
	@mkdir -p build/fuzz/finds
	@for target in $(FUZZ); do \
		echo FUZZ $$target; \
		mkdir -p build/fuzz/corpus/$$target; \
		FUZZ_TARGET=$$target build/fuzz/fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
			-rss_limit_mb=2048 -artifact_prefix="$(CURDIR)/build/fuzz/finds/$$target-" \
			$(FUZZ_ARGS) "$(CURDIR)/build/fuzz/corpus/$$target" || exit; \
	done

build/fuzz/fuzzer: $(FUZZ_OBJECTS)
	@echo LINK $@
	@$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $(FUZZ_WRAPS) -o $@ $^ $(LIBS)

# Tracing comparisons is slow, and only helps where input is compared.
FUZZ_PARSERS := src/recording/% src/import/% src/marks/% src/sources/% src/names/% src/options/% \
	src/settings/% src/query/filter% $(patsubst %,src/util/%.c,pattern format text_file)
build/fuzz/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo CC $< for fuzzing
	@$(FUZZ_CC) $(LANGUAGE) $(WARNINGS) -pthread -MMD -MP $(FUZZ_FLAGS) \
		$(if $(filter src/%,$<),-fsanitize=fuzzer-no-link) \
		$(if $(filter $(FUZZ_PARSERS),$<),,-fno-sanitize-coverage=trace-cmp) -c -o $@ $<

# `make test` gives each target its seeds and its finds, with the usual compiler.
test-programs: build/checked/fuzz_rerun build/checked/open_recording

build/checked/fuzz_rerun: $(patsubst %.c,build/checked/%.o,$(FUZZ_HARNESS) tests/fuzz/rerun.c) \
		$(SANITIZER_OPTIONS) build/checked/program.a
	@$(LINK_CHECKED) $(FUZZ_WRAPS) -o $@ $^ $(LIBS)

build/checked/open_recording: build/checked/tests/fuzz/open_recording.o $(UNIT_SUPPORT) \
		$(SANITIZER_OPTIONS) build/checked/program.a
	@$(LINK_CHECKED) -o $@ $^ $(LIBS) $(shell $(PKG_CONFIG) --libs cmocka)

-include $(FUZZ_OBJECTS:.o=.d) $(wildcard build/checked/tests/fuzz/*.d)
