# Additions to the lists in Makefile.am.
libcore_la_SOURCES += \
	core/t1.c core/t1.h core/t1_args.c core/t1_content.c core/t1_launch.c core/t1_parse.h \
	core/t1_space.c core/task_file.h
nobase_dist_doc_DATA += docs/t1.md
if HAVE_CMOCKA
check_PROGRAMS += tests/test_t1
endif
