noinst_LIBRARIES += libdaemon.a
libdaemon_a_SOURCES = \
	daemon/api/api.h \
	daemon/api/best.c daemon/api/best.h \
	daemon/api/doctor.c daemon/api/doctor.h \
	daemon/api/export.c daemon/api/export.h \
	daemon/api/jobs.c daemon/api/jobs.h \
	daemon/api/leases.c daemon/api/leases.h \
	daemon/api/metrics.c daemon/api/metrics.h \
	daemon/api/probe.c daemon/api/probe.h \
	daemon/api/records.c daemon/api/records.h \
	daemon/api/replays.c daemon/api/replays.h \
	daemon/api/report.c daemon/api/report.h \
	daemon/api/upkeep.c daemon/api/upkeep.h \
	daemon/api/download.c daemon/api/download.h \
	daemon/api/misses.c daemon/api/misses.h \
	daemon/api/routes.c daemon/api/routes.h \
	daemon/api/status.c daemon/api/status.h \
	daemon/api/tasks.c daemon/api/tasks.h \
	daemon/engine/allowance.c daemon/engine/allowance.h \
	daemon/engine/caller.h \
	daemon/engine/engine.h \
	daemon/engine/fleet_hooks.h \
	daemon/engine/heap.h \
	daemon/engine/metrics.c daemon/engine/metrics.h \
	daemon/engine/prometheus.c daemon/engine/prometheus.h \
	daemon/engine/settings.c daemon/engine/settings.h \
	daemon/fleet/fleet.h \
	daemon/fleet/leftovers.c daemon/fleet/leftovers.h \
	daemon/fleet/message.c daemon/fleet/message.h \
	daemon/fleet/placement.c daemon/fleet/placement.h \
	daemon/fleet/selector.c daemon/fleet/selector.h \
	daemon/http/access.c daemon/http/access.h \
	daemon/http/connection_limiter.c daemon/http/connection_limiter.h \
	daemon/http/dispatch.c daemon/http/dispatch.h \
	daemon/http/http.c daemon/http/http.h \
	daemon/http/listener.c daemon/http/listener.h \
	daemon/http/quota.h \
	daemon/http/request.c daemon/http/request.h \
	daemon/http/request_quota.c daemon/http/request_quota.h \
	daemon/http/resource_pool.c daemon/http/resource_pool.h \
	daemon/http/tcp.c daemon/http/tcp.h \
	daemon/jobs/ask_tell.c daemon/jobs/ask_tell.h \
	daemon/jobs/job.c daemon/jobs/job.h \
	daemon/jobs/leases.c daemon/jobs/leases.h \
	daemon/jobs/priors.c daemon/jobs/priors.h \
	daemon/jobs/recorder.c daemon/jobs/recorder.h \
	daemon/jobs/replay.c daemon/jobs/replay.h \
	daemon/jobs/reuse.c daemon/jobs/reuse.h \
	daemon/jobs/run_queue.c daemon/jobs/run_queue.h \
	daemon/jobs/scheduler.c daemon/jobs/scheduler.h \
	daemon/jobs/served.c daemon/jobs/served.h \
	daemon/jobs/spec.c daemon/jobs/spec.h \
	daemon/jobs/submission.c daemon/jobs/submission.h \
	daemon/jobs/task_budget.c daemon/jobs/task_budget.h \
	daemon/jobs/toolchain.c daemon/jobs/toolchain.h \
	daemon/pull/fetch.c daemon/pull/fetch.h \
	daemon/pull/pull.c daemon/pull/pull.h \
	daemon/pull/puller.c daemon/pull/puller.h \
	daemon/query/answer_cache.c daemon/query/answer_cache.h \
	daemon/query/catalog.c daemon/query/catalog.h \
	daemon/query/misses.c daemon/query/misses.h \
	daemon/query/resolved_query.c daemon/query/resolved_query.h \
	daemon/query/resolved_workload.c daemon/query/resolved_workload.h \
	daemon/service/configuration.c daemon/service/configuration.h \
	daemon/service/loop.c daemon/service/loop.h \
	daemon/service/manager.c daemon/service/manager.h \
	daemon/service/watchdog.c daemon/service/watchdog.h \
	daemon/workers/builds.c daemon/workers/builds.h \
	daemon/workers/config.c daemon/workers/config.h \
	daemon/workers/confinement.c daemon/workers/confinement.h \
	daemon/workers/dependency_tracker.c daemon/workers/dependency_tracker.h \
	daemon/workers/device_lock.c daemon/workers/device_lock.h \
	daemon/workers/devices.c daemon/workers/devices.h \
	daemon/workers/measurer.c daemon/workers/measurer.h \
	daemon/workers/reference.c daemon/workers/reference.h \
	daemon/workers/requests.c daemon/workers/requests.h \
	daemon/workers/scratch.c daemon/workers/scratch.h \
	daemon/workers/worker.c daemon/workers/worker.h

if HAVE_NATS
libdaemon_a_SOURCES += \
	daemon/fleet/bus.h \
	daemon/fleet/fleet.c \
	daemon/fleet/inbound.c \
	daemon/fleet/member.h \
	daemon/fleet/nats_bus.c daemon/fleet/nats_bus.h \
	daemon/fleet/nats_streams.c \
	daemon/fleet/outbound.c \
	daemon/fleet/presence.c \
	daemon/fleet/relay.c \
	daemon/fleet/roster.c daemon/fleet/roster.h \
	daemon/fleet/status.c
else
libdaemon_a_SOURCES += daemon/fleet/absent.c
endif

bin_PROGRAMS += autotuned
autotuned_SOURCES = daemon/service/main.c
autotuned_LDADD = libdaemon.a libreport.a libformats.a libtuner.a libstore.a libcommon.la \
	$(DAEMON_LIBS) $(NATS_LIBS) $(STORE_LIBS)

pkglibexec_PROGRAMS += autotune-check autotune-fetch
autotune_check_SOURCES = daemon/service/check_main.c
autotune_check_LDADD = libstore.a libcommon.la $(STORE_LIBS)
autotune_fetch_SOURCES = daemon/pull/fetch_main.c
autotune_fetch_LDADD = libcommon.la $(CURL_LIBS)
