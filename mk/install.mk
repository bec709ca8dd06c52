# Installing and uninstalling.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/nicstat-tui
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
FISHDIR ?= $(DATADIR)/fish/vendor_completions.d
UNITDIR ?= $(PREFIX)/lib/systemd/system
INSTALL ?= install

define newline


endef

# Each keeps its folder under DOCDIR, so that the links between the pages still work.
DOCUMENTS = $(wildcard *.md docs/*.* docs/*/*.md examples/*.[ch] packaging/prometheus/* \
	packaging/container/* packaging/kubernetes/*) LICENSE
# In the order of their removal: a folder comes before its parent.
DOCUMENT_FOLDERS = $(sort $(dir $(wildcard docs/*/*.md))) docs examples packaging/prometheus \
	packaging/container packaging/kubernetes packaging

# $(call each_file,F) calls F with the mode, source and destination of all that is installed.
define each_file
$(call $1,755,build/nicstat-tui,$(BINDIR)/nicstat-tui)
$(call $1,644,man/nicstat-tui.1,$(MANDIR)/man1/nicstat-tui.1)
$(call $1,644,completions/nicstat-tui.bash,$(BASHDIR)/nicstat-tui)
$(call $1,644,completions/_nicstat-tui,$(ZSHDIR)/_nicstat-tui)
$(call $1,644,completions/nicstat-tui.fish,$(FISHDIR)/nicstat-tui.fish)
$(foreach unit,$(wildcard packaging/systemd/*.service),$(call $1,filled,$(unit),$(UNITDIR)/$(notdir $(unit)))$(newline))
$(foreach file,$(DOCUMENTS),$(call $1,644,$(file),$(DOCDIR)/$(file))$(newline))
$(call $1,644,man/nicstat.3,$(MANDIR)/man3/nicstat.3)
$(call $1,644,src/lib/nicstat.h,$(INCLUDEDIR)/nicstat.h)
$(call $1,644,build/libnicstat.a,$(LIBDIR)/libnicstat.a)
$(call $1,755,build/$(SHARED_LIBRARY),$(LIBDIR)/$(SHARED_LIBRARY))
$(call $1,link,$(SHARED_LIBRARY),$(LIBDIR)/$(SONAME))
$(call $1,link,$(SONAME),$(LIBDIR)/libnicstat.so)
$(call $1,filled,src/lib/nicstat.pc.in,$(LIBDIR)/pkgconfig/nicstat.pc)
endef

FILL = sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	-e 's|@VERSION@|$(VERSION)|; s|/usr/bin/nicstat-tui|$(BINDIR)/nicstat-tui|'
put_644 = $(INSTALL) -D -m 644 $1 $2
put_755 = $(INSTALL) -D -m 755 $1 $2
put_link = ln -sf $1 $2
put_filled = $(INSTALL) -D -m 644 /dev/null $2 && $(FILL) $1 >$2
put = @echo INSTALL '$(DESTDIR)$3' && $(call put_$1,$2,'$(DESTDIR)$3')
remove = @echo REMOVE '$(DESTDIR)$3' && rm -f '$(DESTDIR)$3'

.PHONY: install uninstall

install: all
	$(call each_file,put)

uninstall:
	$(call each_file,remove)
	@rmdir $(foreach part,$(DOCUMENT_FOLDERS),'$(DESTDIR)$(DOCDIR)/$(part)') \
		'$(DESTDIR)$(DOCDIR)' 2>/dev/null || true
