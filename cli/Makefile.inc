noinst_LIBRARIES += libcli.a
libcli_a_SOURCES = \
	cli/borrowed_tables.c cli/borrowed_tables.h \
	cli/call.c cli/call.h \
	cli/command.c cli/command.h \
	cli/invocation.c cli/invocation.h \
	cli/options.c cli/options.h \
	cli/commands/backup.c \
	cli/commands/bench.c \
	cli/commands/cancel.c \
	cli/commands/check.c \
	cli/commands/devices.c \
	cli/commands/doctor.c \
	cli/commands/explain.c \
	cli/commands/export.c \
	cli/commands/get.c \
	cli/commands/import.c \
	cli/commands/jobs.c \
	cli/commands/lock.c \
	cli/commands/misses.c \
	cli/commands/pack.c \
	cli/commands/packages.c \
	cli/commands/prune.c \
	cli/commands/pull.c cli/commands/pull.h \
	cli/commands/query_words.c cli/commands/query_words.h \
	cli/commands/replay.c \
	cli/commands/report.c \
	cli/commands/run.c \
	cli/commands/space.c \
	cli/commands/target.c \
	cli/commands/tasks.c \
	cli/commands/tune.c \
	cli/jobs/following.c cli/jobs/following.h \
	cli/jobs/job_set.c cli/jobs/job_set.h \
	cli/jobs/job_view.c cli/jobs/job_view.h \
	cli/jobs/progress.c cli/jobs/progress.h \
	cli/jobs/request.c cli/jobs/request.h \
	cli/jobs/tune_misses.c cli/jobs/tune_misses.h \
	cli/output/c_code.c \
	cli/output/cmake.c \
	cli/output/format.c cli/output/format.h \
	cli/output/formats.c cli/output/formats.h \
	cli/output/plain.c \
	cli/output/previous.c cli/output/previous.h \
	cli/output/shell.c \
	cli/output/summary.c cli/output/summary.h \
	cli/output/tvm_macros.c cli/output/tvm_macros.h \
	cli/external/capture.c cli/external/capture.h \
	cli/external/child.c cli/external/child.h \
	cli/external/driver.c cli/external/driver.h \
	cli/external/folders.c cli/external/folders.h \
	cli/external/judge.c cli/external/judge.h \
	cli/external/last_number.c cli/external/last_number.h \
	cli/external/output.c cli/external/output.h \
	cli/external/placeholder.c cli/external/placeholder.h \
	cli/external/program.c cli/external/program.h \
	cli/external/runner.c cli/external/runner.h \
	cli/external/shell_line.c cli/external/shell_line.h \
	cli/external/task.c cli/external/task.h \
	cli/external/tune.c cli/external/tune.h \
	cli/external/unnamed_files.c cli/external/unnamed_files.h \
	cli/external/version.c cli/external/version.h \
	cli/source/c_names.c cli/source/c_names.h \
	cli/source/calls.c cli/source/calls.h \
	cli/source/declarations.c cli/source/declarations.h \
	cli/source/dispatch_entries.c cli/source/dispatch_entries.h \
	cli/source/dispatcher.c cli/source/dispatcher.h \
	cli/source/edit.c cli/source/edit.h \
	cli/source/fixed_form.c cli/source/fixed_form.h \
	cli/source/fortran.c cli/source/fortran.h \
	cli/source/fortran_statement.c cli/source/fortran_statement.h \
	cli/source/instruction_set.c cli/source/instruction_set.h \
	cli/source/options.c cli/source/options.h \
	cli/source/outline.c cli/source/outline.h \
	cli/source/part.c cli/source/part.h \
	cli/source/preprocess.c cli/source/preprocess.h \
	cli/source/selection.c cli/source/selection.h \
	cli/source/shared_headers.c cli/source/shared_headers.h \
	cli/source/source_file.c cli/source/source_file.h \
	cli/source/token.c cli/source/token.h \
	cli/source/variant.h

bin_PROGRAMS += autotune
autotune_SOURCES = cli/commands/main.c
autotune_LDADD = libcli.a libreport.a libtuner.a libask.la libcommon.la
