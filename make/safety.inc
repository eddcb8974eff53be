# Sources and tests to fold into the lists of the other makefiles.
libcore_la_SOURCES += core/overwrite.c core/overwrite.h
if HAVE_CMOCKA
check_PROGRAMS += tests/test_outputs
endif
