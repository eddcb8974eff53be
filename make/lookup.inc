# Sources and tests to fold into the lists of the other makefiles.
libstore_la_SOURCES += \
	store/default_answer.c store/review.c store/review.h store/upgrade.c store/upgrade.h store/usable.c store/verdicts.c \
	store/verdicts.h store/verdicts_find.c
autotuned_SOURCES += daemon/reuse.c daemon/reuse.h daemon/served.c daemon/served.h
if HAVE_CMOCKA
check_PROGRAMS += tests/test_verdicts tests/test_old_stores tests/test_store_growth
endif
libstore_la_SOURCES += store/same_machine.c
