# The README's picture, from real traffic in a namespace of its own.

.PHONY: deps-screenshot screenshot

deps-screenshot:
	@scripts/install-deps build test screenshot

screenshot: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) build/nicstat-tui
	PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=bench $(PYTHON) tools/screenshot.py \
		$(abspath build/nicstat-tui) docs/screenshot.png
