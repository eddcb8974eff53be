noinst_LIBRARIES += libformats.a
libformats_a_SOURCES = \
	formats/autotvm.c \
	formats/clblast.c \
	formats/csv.c \
	formats/format.h \
	formats/formats.c formats/formats.h \
	formats/kernel_tuner.c \
	formats/package.c \
	formats/t4.c \
	formats/upload.c formats/upload.h \
	formats/vllm.c \
	formats/export/export.h \
	formats/export/rows.c formats/export/rows.h \
	formats/export/vllm_folder.c formats/export/vllm_folder.h \
	formats/export/writer.c formats/export/writer.h \
	formats/import/foreign.c formats/import/foreign.h \
	formats/import/import.h \
	formats/import/input.c formats/import/input.h \
	formats/logs/external_tasks.c formats/logs/external_tasks.h \
	formats/logs/import.c formats/logs/import.h \
	formats/logs/line_reader.c formats/logs/line_reader.h \
	formats/recordings/builder.c formats/recordings/builder.h \
	formats/recordings/import.c formats/recordings/import.h \
	formats/recordings/json_file.c formats/recordings/json_file.h \
	formats/recordings/json_reader.c formats/recordings/json_reader.h \
	formats/recordings/objective.c formats/recordings/objective.h \
	formats/recordings/recording.c formats/recordings/recording.h \
	formats/recordings/values.c formats/recordings/values.h \
	formats/vllm/borrow.c formats/vllm/borrow.h \
	formats/vllm/name.c formats/vllm/name.h \
	formats/vllm/recipient.c formats/vllm/recipient.h \
	formats/vllm/table.c formats/vllm/table.h
