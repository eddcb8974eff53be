# Sources and tests to fold into the lists of the other makefiles.
libcore_la_SOURCES += core/target_cpu.c core/target_match.c core/target_tags.c
libstore_la_SOURCES += store/foreign.c store/foreign.h store/recording_objective.c store/recording_objective.h
libstore_la_SOURCES += store/upload.c store/upload.h
autotune_SOURCES += client/figure.c client/figure.h
if HAVE_CMOCKA
check_PROGRAMS += tests/test_figure
tests_test_figure_SOURCES = tests/test_figure.c client/figure.c
endif
libcore_la_SOURCES += core/t1_budget.c
libtuner_la_SOURCES += tuner/space_count.c tuner/space_count.h
autotuned_SOURCES += daemon/task_budget.c daemon/task_budget.h
libstore_la_SOURCES += store/recording_t4.c store/recording_values.c store/recording_values.h
