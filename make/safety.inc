# Sources and tests to fold into the lists of the other makefiles.
libstore_la_SOURCES += store/heard.c store/heard.h store/privacy.c store/privacy.h
libcore_la_SOURCES += core/outline.c core/outline.h core/overwrite.c core/overwrite.h
if HAVE_CMOCKA
check_PROGRAMS += tests/test_outputs tests/test_privacy tests/test_clock_jumps
EXTRA_tests_test_clock_jumps_DEPENDENCIES = autotuned-fake-clock
EXTRA_tests_test_jobs_DEPENDENCIES = autotuned-fake-clock
if HAVE_NATS
check_PROGRAMS += tests/test_fleet_history
EXTRA_tests_test_fleet_history_DEPENDENCIES = autotuned-fake-clock
endif
endif
