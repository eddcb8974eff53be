# Sources and tests to fold into the lists of the other makefiles.
libstore_la_SOURCES += \
	store/default_answer.c store/upgrade.c store/upgrade.h store/usable.c store/verdicts.c \
	store/verdicts.h store/verdicts_find.c
autotuned_SOURCES += daemon/served.c daemon/served.h
