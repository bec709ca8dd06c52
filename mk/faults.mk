# The storms at full size, under AddressSanitizer and under ThreadSanitizer.
.PHONY: test-faults

THREAD_CHECKED := -O1 -g -fsanitize=thread
THREAD_CHECKED_OBJECTS := $(SOURCES:%.c=build/thread-checked/%.o)

test-faults: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) build/checked/nicstat-tui build/thread-checked/nicstat-tui build/fake_host.so \
		build/fake_kernel.so build/nicstat-tui
	$(PYTEST) tests/faults $(PYTEST_ARGS)

test-programs: build/fake_host.so

build/fake_host.so: tests/programs/fake_host.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) -O1 -g -fPIC -shared -o $@ $<

build/thread-checked/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo CC $< with ThreadSanitizer
	@$(COMPILE) $(THREAD_CHECKED) -c -o $@ $<

build/thread-checked/nicstat-tui: $(THREAD_CHECKED_OBJECTS)
	@$(CC) $(THREAD_CHECKED) -o $@ $^ $(LIBS)

-include $(THREAD_CHECKED_OBJECTS:.o=.d)
