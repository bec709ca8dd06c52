# The tests that need Prometheus, node_exporter and systemd-analyze.
.PHONY: deps-fleet test-fleet

FLEET_PATH = PATH="$$PATH:$(CURDIR)/build/fleet/usr/bin"

deps-fleet:
	@scripts/install-deps build test fleet
	@scripts/fetch-prometheus build/fleet

test-fleet: | $(AFTER_DEPS)
	@$(FLEET_PATH); command -v promtool >/dev/null || \
		{ echo 'There is no promtool: run make deps-fleet.' >&2; exit 1; }
	@$(MAKE) $(PARALLEL) all build/checked/nicstat-tui build/checked/library_writer
	$(FLEET_PATH) $(PYTEST) tests/fleet $(PYTEST_ARGS)
