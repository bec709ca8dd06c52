# The tarball and the Debian packages, and the proofs that they work elsewhere.

RELEASE := nicstat-tui-$(VERSION)
TARBALL := build/$(RELEASE).tar.gz
# Debian's names for the machines of `make test-cross`: 32-bit twice, and big-endian.
CROSS ?= i386 armhf s390x
SOURCE_DATE_EPOCH ?= $(shell [ -e .git ] && git log -1 --format=%ct || date -r Makefile +%s)

SCRIPTS += completions/nicstat-tui.bash packaging/make-deb \
	$(addprefix tests/package/,bare-tree cross)

.PHONY: dist deb deps-deb deps-package deps-cross test-package test-cross test-bare

deps-deb:
	@scripts/install-deps build deb

deps-package:
	@scripts/install-deps build test deb package

deps-cross:
	@scripts/install-deps build cross

# The same commit gives the same bytes.
dist:
	@mkdir -p build
	@if [ -e .git ]; then git ls-files -z; else \
		find . -path ./build -prune -o ! -type d -printf '%P\0'; fi >build/dist-files
	@LC_ALL=C sort -z build/dist-files | tar --create --file $(TARBALL) --null --files-from - \
		--use-compress-program 'gzip -9n' --transform 's|^|$(RELEASE)/|S' --format ustar \
		--owner 0 --group 0 --numeric-owner --mode u+w,go=rX --mtime @$(SOURCE_DATE_EPOCH)
	@echo $(TARBALL)

deb: dist | $(AFTER_DEPS)
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) packaging/make-deb $(TARBALL) $(VERSION) build/deb

test-package: deb | $(AFTER_DEPS)
	$(PYTEST) tests/package $(PYTEST_ARGS)

test-cross: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) all
	for machine in $(CROSS); do tests/package/cross $$machine || exit; done

test-bare: deb
	@scripts/install-deps bare
	tests/package/bare-tree build/bare $(TARBALL) build/deb
