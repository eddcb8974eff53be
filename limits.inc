autotuned_SOURCES += \
	daemon/door.c daemon/door.h daemon/heap.h daemon/lane.c daemon/lane.h daemon/metrics.c daemon/metrics.h \
	daemon/prometheus.c daemon/prometheus.h daemon/quota.c daemon/quota.h daemon/request.c \
	daemon/request.h daemon/tcp.c daemon/tcp.h daemon/toll.c daemon/toll.h

if HAVE_CMOCKA
tests_libharness_la_SOURCES += tests/users.c tests/users.h
check_PROGRAMS += \
	tests/test_access tests/test_lane tests/test_limits tests/test_metrics tests/test_queue
tests_test_lane_SOURCES = tests/test_lane.c daemon/lane.c
tests_test_limits_SOURCES = tests/test_limits.c daemon/quota.c
tests_test_metrics_SOURCES = tests/test_metrics.c daemon/prometheus.c

# The daemon with a clock that tests can put forward. It lies beside the helpers that it starts.
EXTRA_PROGRAMS += autotuned-fake-clock
autotuned_fake_clock_SOURCES = $(autotuned_SOURCES) tests/fake_clock.c
autotuned_fake_clock_LDADD = $(autotuned_LDADD)
autotuned_fake_clock_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=clock_gettime,--wrap=pthread_cond_clockwait
EXTRA_tests_test_limits_DEPENDENCIES = autotuned-fake-clock
EXTRA_tests_test_queue_DEPENDENCIES = autotuned-fake-clock
endif

EXTRA_PROGRAMS += bench/soak-clients
bench_soak_clients_SOURCES = bench/soak_clients.c bench/soak_growth.c bench/soak_growth.h
bench_soak_clients_LDADD = libask.la libcore.la
EXTRA_DIST += bench/soak
nobase_dist_doc_DATA += docs/limits.md docs/metrics.md
