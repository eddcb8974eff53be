# Additions to the lists in Makefile.am.
libstore_la_SOURCES += \
	store/recording.c store/recording.h store/recording_file.c store/recording_file.h \
	store/recording_format.c store/recording_format.h store/recording_import.c \
	store/recording_import.h store/recording_names.c store/recording_package.c \
	store/recording_package.h store/recording_task.c store/recording_task.h
nobase_dist_doc_DATA += docs/recordings.md

if HAVE_CMOCKA
check_PROGRAMS += tests/test_recordings tests/test_recording_import
endif
