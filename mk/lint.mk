# Formatting and static checks. See docs/internals/testing.md.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
# How many of the most recently changed C files `make lint` analyzes in full.
DEEP_FILES ?= 50
# The analyzer's steps for each function of the other files. Its own default is 225,000.
QUICK_STEPS := 20000

PYTHON_SCRIPTS := scripts/check-layers
TIDY_FILES = $(filter-out $(LEFT_OUT),$(filter %.c,$(C_FILES)))
# Newest first. A file that was only moved has not changed.
CHANGED = $(shell [ -e .git ] && { git ls-files --modified --others --exclude-standard; \
	git diff --cached --name-only; git log -200 --format= --name-only -M100% --diff-filter=AM; \
	} | awk '!seen[$$0]++')
RECENT = $(wordlist 1,$(DEEP_FILES),$(filter $(TIDY_FILES),$(CHANGED)))

# $(call tidy_all,FILES) analyzes those in full, and first because they take longest.
tidy_all = -s -k $(PARALLEL) $(1:%.c=build/lint/%.deep) \
	$(patsubst %.c,build/lint/%.quick,$(filter-out $1,$(TIDY_FILES)))

.PHONY: lint lint-deep lint-style lint-tidy format

lint: lint-style lint-tidy

lint-deep: lint-style
	@echo $(CLANG_TIDY) in full on $(words $(TIDY_FILES)) files
	@$(MAKE) $(call tidy_all,$(TIDY_FILES))

lint-tidy: | $(AFTER_DEPS)
	@echo $(CLANG_TIDY) on $(words $(TIDY_FILES)) files, in full on $(words $(RECENT))
	@$(MAKE) $(call tidy_all,$(RECENT))

lint-style: | $(AFTER_DEPS)
	@echo $(CLANG_FORMAT) on $(words $(C_FILES) $(MODULE_FILES)) files
	@$(CLANG_FORMAT) --dry-run --Werror $(C_FILES) $(MODULE_FILES)
	scripts/check-layers
	shellcheck $(filter-out $(PYTHON_SCRIPTS),$(SCRIPTS))
	$(PYTHON) -m flake8 --max-line-length 100 tests bench tools $(PYTHON_SCRIPTS)
	$(PYTHON) -m mypy --strict --ignore-missing-imports --cache-dir build/mypy bench tools \
		$(PYTHON_SCRIPTS)

format:
	@$(CLANG_FORMAT) -i $(C_FILES) $(MODULE_FILES)

# A stamp says that a file has passed, with the headers that it had then.
define tidy
@mkdir -p $(@D)
@$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $@.d $<
@$(CLANG_TIDY) --quiet $< -- $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics $1
@touch $@
endef

build/lint/%.quick: %.c .clang-tidy Makefile mk/lint.mk
	$(call tidy,-Xclang -analyzer-config -Xclang max-nodes=$(QUICK_STEPS))

build/lint/%.deep: %.c .clang-tidy Makefile mk/lint.mk
	$(call tidy)

-include $(shell find build/lint -name '*.d' 2>/dev/null)
