# Sources and tests to fold into the lists of the other makefiles.
libcore_la_SOURCES += \
	core/build_environment.c core/build_environment.h core/compiler.c core/compiler.h \
	core/dependencies.c core/dependencies.h core/standard_files.c core/standard_files.h \
	core/user_cache.c core/user_cache.h
libmeasure_la_SOURCES += measure/build_inputs.c measure/build_inputs.h
autotuned_SOURCES += \
	daemon/dependency_tracker.c daemon/dependency_tracker.h daemon/job_toolchain.c \
	daemon/job_toolchain.h
libcommand_la_SOURCES += \
	client/lock_staleness.c client/lock_staleness.h client/task_options.c client/task_options.h
autotune_SOURCES += \
	client/kept_output.c client/kept_output.h client/lock_confirm.c client/lock_confirm.h
if HAVE_CMOCKA
check_PROGRAMS += tests/test_dependencies tests/test_compilers tests/test_printed_code
tests_libharness_la_SOURCES += tests/staleness.c tests/staleness.h
endif
nobase_dist_doc_DATA += docs/builds.md
