ACLOCAL_AMFLAGS = -I build-aux

AM_CPPFLAGS = -include $(top_builddir)/config.h -I$(top_srcdir) \
	-DBINDIR='"$(bindir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	-DPKGDATADIR='"$(pkgdatadir)"' -DSYSCONFDIR='"$(sysconfdir)"' \
	$(CORE_CFLAGS) $(STORE_CFLAGS) $(CURL_CFLAGS) $(DAEMON_CFLAGS) $(HWLOC_CFLAGS) $(OPENCL_CFLAGS) \
	$(SECCOMP_CFLAGS) $(PROTOBUF_C_CFLAGS) $(CUDA_CFLAGS) $(NATS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral \
	-Wstrict-prototypes -Wmissing-prototypes $(WERROR) $(SANITIZERS) \
	-ffunction-sections -fdata-sections
AM_LDFLAGS = -Wl,--as-needed -Wl,--gc-sections

# Each layer is an archive. The programs link them in, so they run from the build tree as they are.
noinst_LTLIBRARIES = libcore.la libstore.la libtuner.la libmeasure.la libask.la libcommand.la

libcore_la_SOURCES = \
	core/answer.c core/answer.h core/arena.c core/arena.h core/argument.c core/argument.h \
	core/autotvm.c core/autotvm.h core/build_environment.c core/build_environment.h \
	core/builtin.c core/builtin.h core/channel.c core/channel.h core/clock.c core/clock.h \
	core/compiler.c core/compiler.h core/cores.c core/cores.h core/dependencies.c \
	core/dependencies.h core/device.c core/device.h core/digest.c core/digest.h core/dtype.c \
	core/dtype.h core/enforcement.c core/enforcement.h core/error.c core/error.h core/expr.c \
	core/expr.h core/expr_eval.c core/expr_function.c core/expr_node.h core/expr_operator.c \
	core/expr_parse.c core/file.c core/file.h core/filter.c core/filter.h \
	core/filter_default.c core/finding.h core/include.c core/include.h core/isa.c core/isa.h \
	core/json.c core/json.h core/launch.c core/launch.h core/log.c core/log.h \
	core/minisign.c core/minisign.h core/outline.c core/outline.h core/overwrite.c \
	core/overwrite.h core/package.c core/package.h core/paths.c core/paths.h core/process.c \
	core/process.h core/pyjson.c core/pyjson.h core/race.h core/random.h core/shape.c \
	core/shape.h core/source.c core/source.h core/standard_files.c core/standard_files.h \
	core/statistics.c core/statistics.h core/t1.c core/t1.h core/t1_args.c core/t1_budget.c \
	core/t1_content.c core/t1_launch.c core/t1_parse.h core/t1_space.c core/target.c \
	core/target.h core/target_build.h core/target_cpu.c core/target_facts.c \
	core/target_match.c core/target_parse.c core/target_tags.c core/task.c core/task.h \
	core/task_call.c core/task_file.c core/task_file.h core/task_parse.h core/task_space.c \
	core/text.c core/text.h core/traits.c core/traits.h core/trial.c core/trial.h \
	core/unix_socket.h core/user_cache.c core/user_cache.h core/util.h core/value.c \
	core/value.h core/workload.c core/workload.h
libcore_la_LIBADD = $(CORE_LIBS) -lm

libstore_la_SOURCES = \
	store/audit.c store/audit.h store/backup.c store/backup.h store/batch_writer.c \
	store/batch_writer.h store/batches.c store/batches.h store/candidate.c store/check.c \
	store/check.h store/default_answer.c store/entries.h store/entries_apply.c \
	store/entries_read.c store/entry.h store/environment.c store/environment.h \
	store/errands.c store/errands.h store/explain.c store/export.c store/export.h \
	store/export_csv.c store/export_rows.c store/export_rows.h store/export_t4.c \
	store/findings.c store/findings.h store/foreign.c store/foreign.h store/guard.c \
	store/guard.h store/heard.c store/heard.h store/import.c store/import.h store/index.c \
	store/index.h store/jobs.c store/jobs.h store/journal.c store/journal.h store/leaders.c \
	store/leaders.h store/lines.c store/lines.h store/lookup.c store/lookup.h \
	store/nearest.c store/notes.c store/notes.h store/pages.c store/pages.h store/privacy.c \
	store/privacy.h store/prune.c store/prune.h store/record.c store/record.h \
	store/recording.c store/recording.h store/recording_file.c store/recording_file.h \
	store/recording_format.c store/recording_format.h store/recording_import.c \
	store/recording_import.h store/recording_names.c store/recording_objective.c \
	store/recording_objective.h store/recording_package.c store/recording_package.h \
	store/recording_t4.c store/recording_task.c store/recording_task.h \
	store/recording_values.c store/recording_values.h store/review.c store/review.h \
	store/same_machine.c store/seal.c store/seal.h store/search.h store/selection.c \
	store/selection.h store/series.c store/series.h store/setups.c store/setups.h \
	store/sharing.h store/snapshot.c store/snapshot.h store/standings.c store/standings.h \
	store/store.c store/store.h store/survey.c store/survey.h store/survey_entry.h \
	store/table.c store/table.h store/tasks.c store/tasks.h store/upgrade.c store/upgrade.h \
	store/upload.c store/upload.h store/usable.c store/verdicts.c store/verdicts.h \
	store/verdicts_find.c store/walk.c store/walk.h
libstore_la_LIBADD = $(STORE_LIBS)

libtuner_la_SOURCES = \
	tuner/adviser.c tuner/adviser.h tuner/authority.c tuner/authority.h tuner/axes.c \
	tuner/axes.h tuner/config_set.c tuner/config_set.h tuner/gaussian.c tuner/gaussian.h \
	tuner/history.c tuner/history.h tuner/model.c tuner/model.h tuner/model_search.c \
	tuner/nearby.c tuner/nearby.h tuner/nearby_shapes.c tuner/nearby_shapes.h \
	tuner/opening.c tuner/opening.h tuner/playoff.c tuner/playoff.h tuner/pool.c \
	tuner/pool.h tuner/precedent.c tuner/precedent.h tuner/regression.h tuner/space.c \
	tuner/space.h tuner/space_count.c tuner/space_count.h tuner/strategy.c tuner/strategy.h \
	tuner/tuner.c tuner/tuner.h

# Texts that programs carry: sources that a device compiles, and the report's style.
EMBED = $(AM_V_GEN)$(srcdir)/scripts/embed $(@:.c=) $< >$@.tmp && mv $@.tmp $@
report_style.c: client/report_style.css
	$(EMBED)

libask_la_SOURCES = \
	client/ask.c client/ask.h client/connection.c client/connection.h client/question.c \
	client/question.h

libcommand_la_SOURCES = \
	client/command.c client/command.h client/following.c client/following.h client/format.c \
	client/format.h client/job_set.c client/job_set.h client/job_view.c client/job_view.h \
	client/lock_confirm.c client/lock_confirm.h \
	client/lock_staleness.c client/lock_staleness.h client/locked.c client/locked.h \
	client/lockfile.c client/lockfile.h client/progress.c client/progress.h \
	client/task_options.c client/task_options.h client/tvm_macros.c client/tvm_macros.h

bin_PROGRAMS = autotune autotuned
pkglibexec_PROGRAMS = autotune-worker autotune-fetch autotune-check

autotune_SOURCES = \
	client/chart.c client/chart.h client/command_doctor.c client/command_explain.c \
	client/command_export.c client/command_get.c client/command_info.c client/command_jobs.c \
	client/command_lock.c client/command_pack.c client/command_records.c \
	client/command_replay.c client/command_report.c client/command_space.c \
	client/command_tune.c client/command_upkeep.c client/figure.c client/figure.h \
	client/html.c client/html.h client/kept_output.c client/kept_output.h \
	client/main.c client/program.c \
	client/program.h client/program_task.c client/program_task.h client/program_tune.c \
	client/program_tune.h client/program_version.c client/program_version.h \
	client/query_words.c client/query_words.h client/report_coverage.c client/report_page.c \
	client/report_page.h client/report_series.c client/tail.c client/tail.h \
	client/transfer.c client/transfer.h
nodist_autotune_SOURCES = report_style.c
autotune_LDADD = libcommand.la libask.la libtuner.la libcore.la

autotuned_SOURCES = \
	daemon/access.c daemon/access.h daemon/api.c daemon/api.h daemon/api_best.c \
	daemon/api_doctor.c daemon/api_export.c daemon/api_jobs.c daemon/api_leases.c \
	daemon/api_metrics.c daemon/api_records.c daemon/api_replays.c daemon/api_report.c \
	daemon/api_upkeep.c daemon/builds.c daemon/builds.h daemon/catalog.c daemon/catalog.h \
	daemon/configuration.c daemon/configuration.h daemon/confinement.c daemon/confinement.h \
	daemon/dependency_tracker.c daemon/dependency_tracker.h daemon/desk.c daemon/desk.h \
	daemon/device_lock.c daemon/device_lock.h daemon/devices.c daemon/devices.h \
	daemon/door.c daemon/door.h daemon/engine.h daemon/fetch.c daemon/fetch.h \
	daemon/fleet/fleet.h daemon/fleet/leftovers.c daemon/fleet/leftovers.h \
	daemon/fleet/message.c daemon/fleet/message.h daemon/fleet/placement.c \
	daemon/fleet/placement.h daemon/fleet/wish.c daemon/fleet/wish.h daemon/heap.h \
	daemon/http.c daemon/http.h daemon/job.c daemon/job.h daemon/job_toolchain.c \
	daemon/job_toolchain.h daemon/json_memory.c daemon/lane.c daemon/lane.h daemon/leases.c \
	daemon/leases.h daemon/listener.c daemon/listener.h daemon/logbook.c daemon/logbook.h \
	daemon/loop.c daemon/loop.h daemon/main.c daemon/manager.c daemon/manager.h \
	daemon/marshal.c daemon/marshal.h daemon/memo.c daemon/memo.h daemon/metrics.c \
	daemon/metrics.h daemon/misses.c daemon/misses.h daemon/order.c daemon/order.h \
	daemon/precedents.c daemon/precedents.h daemon/probe.c daemon/probe.h \
	daemon/prometheus.c daemon/prometheus.h daemon/pull.c daemon/pull.h daemon/puller.c \
	daemon/puller.h daemon/question.c daemon/question.h daemon/quota.c daemon/quota.h \
	daemon/race_request.c daemon/race_request.h daemon/reference.c daemon/reference.h \
	daemon/replay.c daemon/replay.h daemon/report.c daemon/report.h daemon/report_effects.c \
	daemon/report_effects.h daemon/report_failures.c daemon/report_failures.h \
	daemon/report_scale.h daemon/report_series.c daemon/report_series.h daemon/request.c \
	daemon/request.h daemon/reuse.c daemon/reuse.h daemon/scheduler.c daemon/scheduler.h \
	daemon/served.c daemon/served.h daemon/settings.c daemon/settings.h daemon/subject.c \
	daemon/subject.h daemon/submission.c daemon/submission.h daemon/task_budget.c \
	daemon/task_budget.h daemon/tcp.c daemon/tcp.h daemon/toll.c daemon/toll.h \
	daemon/watchdog.c daemon/watchdog.h daemon/worker.c daemon/worker.h daemon/workshop.c \
	daemon/workshop.h
if HAVE_NATS
autotuned_SOURCES += \
	daemon/fleet/bus.h daemon/fleet/fleet.c daemon/fleet/guests.c daemon/fleet/member.h \
	daemon/fleet/nats_bus.c daemon/fleet/nats_bus.h \
	daemon/fleet/nats_streams.c daemon/fleet/presence.c daemon/fleet/relay.c \
	daemon/fleet/roster.c daemon/fleet/roster.h daemon/fleet/sent.c daemon/fleet/status.c
else
autotuned_SOURCES += daemon/fleet/absent.c
endif
autotuned_LDADD = libtuner.la libstore.la libcore.la $(DAEMON_LIBS) $(NATS_LIBS)

LENDS_THREADS = -Wl,--export-dynamic-symbol=autotune_run_parts
autotune_worker_SOURCES = measure/main.c measure/shared_memory.c
autotune_worker_LDFLAGS = $(AM_LDFLAGS) $(LENDS_THREADS) -Wl,--export-dynamic-symbol=shm_open \
	-Wl,--export-dynamic-symbol=shm_unlink
autotune_worker_LDADD = libmeasure.la libcore.la

autotune_fetch_SOURCES = daemon/fetch_main.c
autotune_fetch_LDADD = libcore.la $(CURL_LIBS)

autotune_check_SOURCES = daemon/check_main.c
autotune_check_LDADD = libstore.la libcore.la

lib_LTLIBRARIES = libautotune.la
include_HEADERS = client/autotune.h
pkgconfig_DATA = client/libautotune.pc
libautotune_la_SOURCES = client/library.c
libautotune_la_LIBADD = libask.la libcore.la
libautotune_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:0 \
	-Wl,--version-script=$(srcdir)/client/libautotune.sym
EXTRA_libautotune_la_DEPENDENCIES = client/libautotune.sym

dist_man_MANS = man/autotune.1 man/autotune-run.1 man/libautotune.3 man/autotuned.8
nobase_dist_doc_DATA = \
	CHANGELOG.md README.md docs/answers.md docs/architecture.md docs/benchmarks.md \
	docs/builds.md docs/bundle.md docs/checking.md docs/conv2d.md docs/cuda.md \
	docs/external.md docs/fleet.md docs/fuzzing.md docs/gemm.md docs/http.md docs/limits.md \
	docs/measuring.md docs/metrics.md docs/models.md docs/openapi.json docs/packages.md \
	docs/recordings.md docs/report.md docs/report.png docs/search.md docs/security.md \
	docs/service.md docs/t1.md docs/targets.md docs/tasks.md docs/upkeep.md \
	examples/ask_tell.py examples/lookup.c examples/saxpy/CMakeLists.txt \
	examples/saxpy/Makefile examples/saxpy/main.c examples/saxpy/reference.c \
	examples/saxpy/saxpy.c examples/saxpy/saxpy.json

# How programs in the build tree find the built-in tasks.
all-local: built-in-tasks
built-in-tasks:
	$(AM_V_GEN)$(LN_S) -f -n '$(srcdir)/kernels' $@

CLEANFILES = built-in-tasks report_style.c
EXTRA_DIST = client/libautotune.sym client/report_style.css scripts

include etc/Makefile.inc
include kernels/Makefile.inc
include measure/Makefile.inc
include graph/Makefile.inc
include bench/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/Makefile.inc
