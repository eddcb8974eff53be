# External tasks: ask and tell, commands, and replays.
autotuned_SOURCES += \
	daemon/api_leases.c daemon/api_replays.c daemon/desk.c daemon/desk.h daemon/leases.c \
	daemon/leases.h daemon/replay.c daemon/replay.h
autotune_SOURCES += \
	client/command_replay.c \
	client/program.c client/program.h client/program_task.c client/program_task.h \
	client/program_tune.c client/program_tune.h client/program_version.c \
	client/program_version.h client/tail.c client/tail.h
nobase_dist_doc_DATA += docs/external.md examples/ask_tell.py

if HAVE_CMOCKA
check_PROGRAMS += tests/test_command tests/test_external tests/test_replay
endif
