cmakedir = $(datadir)/cmake/Autotune
dist_cmake_DATA = etc/AutotuneConfig.cmake etc/AutotuneModel.cmake
dist_systemdsystemunit_DATA = etc/systemd/autotuned.socket etc/systemd/autotuned-pull.timer
systemdsystemunit_DATA = autotuned.service autotuned-pull.service
dist_sysusers_DATA = etc/sysusers.d/autotuned.conf
dist_tmpfiles_DATA = etc/tmpfiles.d/autotuned.conf
dist_bashcompletion_DATA = etc/bash-completion/autotune

$(systemdsystemunit_DATA): %: etc/systemd/%.in Makefile
	$(AM_V_GEN)sed -e 's|@bindir[@]|$(bindir)|' -e 's|@sysconfdir[@]|$(sysconfdir)|' $< >$@.tmp && mv $@.tmp $@

# An administrator's settings are neither replaced nor removed.
installed_config = $(DESTDIR)$(sysconfdir)/autotuned.conf
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)'
	test -e '$(installed_config)' || $(INSTALL_DATA) $(srcdir)/etc/autotuned.conf '$(installed_config)'
uninstall-local:
	! cmp -s $(srcdir)/etc/autotuned.conf '$(installed_config)' || rm '$(installed_config)'

CLEANFILES += $(systemdsystemunit_DATA)
EXTRA_DIST += etc/autotuned.conf etc/systemd/autotuned.service.in etc/systemd/autotuned-pull.service.in
EXTRA_DIST += debian
