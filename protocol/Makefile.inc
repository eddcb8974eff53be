libcommon_la_SOURCES += \
	protocol/answer.c protocol/answer.h \
	protocol/channel.c protocol/channel.h \
	protocol/enforcement.c protocol/enforcement.h \
	protocol/finding.h \
	protocol/package.c protocol/package.h \
	protocol/race.h \
	protocol/trial.c protocol/trial.h
