# Sources and tests to fold into the lists of the other makefiles.
libstore_la_SOURCES += store/heard.c store/heard.h store/privacy.c store/privacy.h
libcore_la_SOURCES += core/outline.c core/outline.h core/overwrite.c core/overwrite.h
if HAVE_CMOCKA
check_PROGRAMS += tests/test_outputs
if HAVE_NATS
check_PROGRAMS += tests/test_fleet_history
EXTRA_tests_test_fleet_history_DEPENDENCIES = autotuned-fake-clock
endif
endif
