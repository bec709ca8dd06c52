# The program's cost beside its peers and the floor. ROWS picks among those of bench/cost.py.

ROWS ?=

.PHONY: deps-bench bench bench-cost

deps-bench:
	@scripts/install-deps build bench

bench: bench-cost
bench-cost: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) build/nicstat-tui build/fake_kernel.so build/bench/floor
	@PYTHONDONTWRITEBYTECODE=1 $(PYTHON) bench/cost.py $(ROWS)

build/bench/floor: bench/floor.c Makefile
	@mkdir -p $(@D)
	@echo CC $<
	@$(COMPILE) $(CFLAGS) -o $@ $<
