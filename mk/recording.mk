# The size of a day's recording, and the time and memory that it takes to open.

.PHONY: bench bench-recording

bench: bench-recording
bench-recording: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) build/nicstat-tui build/bench/recording
	build/bench/recording build/nicstat-tui build/bench

build/bench/recording: build/release/bench/recording.o $(filter-out %/main.o,$(OBJECTS))
	@mkdir -p $(@D)
	@echo LINK $@
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

-include build/release/bench/recording.d
