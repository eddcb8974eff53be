noinst_LIBRARIES += libdaemon.a
libdaemon_a_SOURCES = \
	daemon/api/best.c \
	daemon/api/doctor.c \
	daemon/api/jobs.c \
	daemon/api/leases.c \
	daemon/api/metrics.c \
	daemon/api/records.c \
	daemon/api/replays.c \
	daemon/api/report.c \
	daemon/api/upkeep.c \
	daemon/api/download.c \
	daemon/api/handlers.h \
	daemon/api/misses.c \
	daemon/api/routes.c daemon/api/routes.h \
	daemon/api/status.c \
	daemon/api/tasks.c \
	daemon/engine/allowance.c daemon/engine/allowance.h \
	daemon/engine/caller.h \
	daemon/engine/engine.h \
	daemon/engine/fleet_hooks.h \
	daemon/engine/heap.h \
	daemon/engine/job_changes.c daemon/engine/job_changes.h \
	daemon/engine/metrics.c daemon/engine/metrics.h \
	daemon/engine/prometheus.c daemon/engine/prometheus.h \
	daemon/engine/settings.c daemon/engine/settings.h \
	daemon/fleet/fleet.h \
	daemon/fleet/leftovers.c daemon/fleet/leftovers.h \
	daemon/fleet/message.c daemon/fleet/message.h \
	daemon/fleet/selector.c daemon/fleet/selector.h \
	daemon/http/access.c daemon/http/access.h \
	daemon/http/connection_limiter.c daemon/http/connection_limiter.h \
	daemon/http/dispatch.c daemon/http/dispatch.h \
	daemon/http/http.c daemon/http/http.h \
	daemon/http/listener.c daemon/http/listener.h \
	daemon/http/request.c daemon/http/request.h \
	daemon/http/resource_pool.c daemon/http/resource_pool.h \
	daemon/jobs/control.c daemon/jobs/control.h \
	daemon/jobs/run_queue.c daemon/jobs/run_queue.h \
	daemon/jobs/runner.c daemon/jobs/runner.h \
	daemon/jobs/scheduler.c daemon/jobs/scheduler.h \
	daemon/jobs/submission.c daemon/jobs/submission.h \
	daemon/jobs/kinds/bench.c \
	daemon/jobs/kinds/external.c \
	daemon/jobs/kinds/kind.h \
	daemon/jobs/kinds/pull.c \
	daemon/jobs/kinds/replay.c \
	daemon/jobs/kinds/table.c daemon/jobs/kinds/table.h \
	daemon/jobs/kinds/tune.c \
	daemon/jobs/tuning/ask_tell.c daemon/jobs/tuning/ask_tell.h \
	daemon/jobs/tuning/client_measurer.c daemon/jobs/tuning/client_measurer.h \
	daemon/jobs/tuning/current_answer.c daemon/jobs/tuning/current_answer.h \
	daemon/jobs/tuning/device_choice.c daemon/jobs/tuning/device_choice.h \
	daemon/jobs/tuning/job_workers.c daemon/jobs/tuning/job_workers.h \
	daemon/jobs/tuning/leases.c daemon/jobs/tuning/leases.h \
	daemon/jobs/tuning/plan.c daemon/jobs/tuning/plan.h \
	daemon/jobs/tuning/priors.c daemon/jobs/tuning/priors.h \
	daemon/jobs/tuning/race_leases.c daemon/jobs/tuning/race_leases.h \
	daemon/jobs/tuning/range_job.c daemon/jobs/tuning/range_job.h \
	daemon/jobs/tuning/range_parts.c daemon/jobs/tuning/range_parts.h \
	daemon/jobs/tuning/recorder.c daemon/jobs/tuning/recorder.h \
	daemon/jobs/tuning/search.c daemon/jobs/tuning/search.h \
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
	daemon/workers/builds.c daemon/workers/builds.h \
	daemon/workers/confinement.c daemon/workers/confinement.h \
	daemon/workers/dependency_tracker.c daemon/workers/dependency_tracker.h \
	daemon/workers/device_lock.c daemon/workers/device_lock.h \
	daemon/workers/devices.c daemon/workers/devices.h \
	daemon/workers/measurer.c daemon/workers/measurer.h \
	daemon/workers/requests.c daemon/workers/requests.h \
	daemon/workers/scratch.c daemon/workers/scratch.h \
	daemon/workers/worker.c daemon/workers/worker.h

if HAVE_NATS
libdaemon_a_SOURCES += \
	daemon/fleet/broker/bus.c daemon/fleet/broker/bus.h \
	daemon/fleet/broker/client.c daemon/fleet/broker/client.h \
	daemon/fleet/broker/streams.c daemon/fleet/broker/streams.h \
	daemon/fleet/fleet.c \
	daemon/fleet/inbound.c daemon/fleet/inbound.h \
	daemon/fleet/intake.c daemon/fleet/intake.h \
	daemon/fleet/log_reader.c daemon/fleet/log_reader.h \
	daemon/fleet/log_writer.c daemon/fleet/log_writer.h \
	daemon/fleet/member.c daemon/fleet/member.h \
	daemon/fleet/outbound.c daemon/fleet/outbound.h \
	daemon/fleet/parts.c daemon/fleet/parts.h \
	daemon/fleet/placement.c \
	daemon/fleet/presence.c daemon/fleet/presence.h \
	daemon/fleet/roster.c daemon/fleet/roster.h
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
