autotuned_SOURCES += \
	daemon/configuration.c daemon/configuration.h daemon/listener.c daemon/listener.h \
	daemon/manager.c daemon/manager.h daemon/watchdog.c daemon/watchdog.h
