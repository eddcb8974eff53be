# Additions to the lists in Makefile.am.
libstore_la_SOURCES += \
	store/recording.c store/recording.h store/recording_file.c store/recording_file.h \
	store/recording_format.c store/recording_format.h store/recording_names.c \
	store/recording_task.c store/recording_task.h

if HAVE_CMOCKA
check_PROGRAMS += tests/test_recordings
endif
