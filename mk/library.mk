# libnicstat, its examples and its benchmark.

OBJCOPY ?= objcopy

SONAME := libnicstat.so.1
SHARED_LIBRARY := $(SONAME).0.0
LIBRARY_SOURCES := $(wildcard src/lib/*.c) \
	$(patsubst %,src/stats/%.c,baseline combine histogram layout remainder set slots)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=build/pic/%.o)
LIBRARIES := build/libnicstat.a build/$(SHARED_LIBRARY)
EXAMPLES := build/examples/forwarder build/examples/ixy_mock
# These see the library as any other program does.
CLIENT = $(CC) -std=c11 -D_GNU_SOURCE -Isrc/lib $(WARNINGS) $(CPPFLAGS) -pthread

C_FILES += $(wildcard examples/*.[ch] bench/*.[ch])
LANGUAGE += -Isrc/lib

.PHONY: library examples bench bench-library

all: library
library: $(LIBRARIES)
examples: $(EXAMPLES)
test-programs: examples build/checked/library_writer build/tsan/library_threads

bench: bench-library
bench-library: build/bench/updates
	$<

# objcopy cannot hide a symbol that is still in the form for link-time optimization.
build/pic/%.o: %.c Makefile mk/library.mk
	@mkdir -p $(@D)
	@echo CC $< for the library
	@$(COMPILE) $(CFLAGS) -fPIC -fno-semantic-interposition -fno-lto -c -o $@ $<

# One object, so that what its files call in one another can be made local.
build/libnicstat.a: $(LIBRARY_OBJECTS)
	@echo LINK $@
	@$(CC) -r -nostdlib -o build/pic/nicstat.o $^
	@$(OBJCOPY) --wildcard --keep-global-symbol='nicstat_*' --keep-global-symbol='__x86.*' \
		build/pic/nicstat.o
	@rm -f $@
	@$(AR) rcs $@ build/pic/nicstat.o

# It is never unloaded, as exiting threads call into it.
build/$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) src/lib/exports.map
	@echo LINK $@
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(LIBRARY_OBJECTS) -pthread \
		-Wl,-soname,$(SONAME),--version-script,src/lib/exports.map,-z,nodelete

build/examples/forwarder: examples/packet_ring.c examples/packet_ring.h
# Where a short loop happens to lie can double its time.
build/bench/updates: CLIENT += -falign-loops=64
$(EXAMPLES) build/bench/updates: build/%: %.c src/lib/nicstat.h build/libnicstat.a
	@mkdir -p $(@D)
	@echo CC $<
	@$(CLIENT) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) build/libnicstat.a

build/checked/library_writer: tests/programs/library_writer.c $(SANITIZER_OPTIONS) \
		$(LIBRARY_SOURCES:%.c=build/checked/%.o)
	@$(CLIENT) $(CHECKED) -o $@ $^

# Without ThreadSanitizer this leaves no program, and its test skips.
build/tsan/library_threads: tests/programs/library_threads.c $(LIBRARY_SOURCES) \
		$(wildcard src/base/*.h src/lib/*.h src/stats/*.h)
	@mkdir -p $(@D)
	@rm -f $@
	@echo CC $< with ThreadSanitizer
	@if echo 'int main(void) { return 0; }' | \
		$(CC) -fsanitize=thread -x c -o $(@D)/probe - 2>/dev/null; then \
		$(CLIENT) -Isrc -O1 -g -fsanitize=thread -o $@ $(filter %.c,$^); fi

-include $(LIBRARY_OBJECTS:.o=.d)
