autotuned_SOURCES += \
	daemon/door.c daemon/door.h daemon/lane.c daemon/lane.h daemon/metrics.c daemon/metrics.h \
	daemon/prometheus.c daemon/prometheus.h daemon/quota.c daemon/quota.h daemon/request.c \
	daemon/request.h daemon/tcp.c daemon/tcp.h daemon/toll.c daemon/toll.h
