# An hour of churn, in which memory, descriptors and a recording's growth must level off.
.PHONY: soak

soak: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) build/nicstat-tui
	$(PYTEST) -s tests/soak $(PYTEST_ARGS)
