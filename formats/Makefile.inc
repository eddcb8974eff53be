noinst_LIBRARIES += libformats.a
libformats_a_SOURCES = \
	formats/csv.c \
	formats/export.c formats/export.h \
	formats/export_rows.c formats/export_rows.h \
	formats/export_t4.c \
	formats/foreign.c formats/foreign.h \
	formats/format.h \
	formats/formats.c formats/formats.h \
	formats/import.c formats/import.h \
	formats/lines.c formats/lines.h \
	formats/upload.c formats/upload.h \
	formats/recordings/file.c formats/recordings/file.h \
	formats/recordings/format.c formats/recordings/format.h \
	formats/recordings/import.c formats/recordings/import.h \
	formats/recordings/names.c \
	formats/recordings/objective.c formats/recordings/objective.h \
	formats/recordings/package.c formats/recordings/package.h \
	formats/recordings/recording.c formats/recordings/recording.h \
	formats/recordings/t4.c \
	formats/recordings/task.h \
	formats/recordings/values.c formats/recordings/values.h
