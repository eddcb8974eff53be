libstore_la_SOURCES += \
	store/audit.c store/audit.h store/backup.c store/backup.h store/check.c store/check.h \
	store/environment.c store/environment.h store/findings.c store/findings.h store/guard.c \
	store/guard.h store/leaders.c store/leaders.h store/pages.c store/pages.h store/prune.c \
	store/prune.h store/seal.c store/seal.h store/snapshot.c store/snapshot.h
autotune_SOURCES += client/command_upkeep.c
autotuned_SOURCES += daemon/api_upkeep.c daemon/json_memory.c

pkglibexec_PROGRAMS += autotune-check
autotune_check_SOURCES = daemon/check_main.c
autotune_check_LDADD = libstore.la libcore.la

nobase_dist_doc_DATA += docs/upkeep.md
EXTRA_DIST += bench/fault_shim.c bench/faults bench/faults.py bench/kills bench/kills.py \
	bench/ledger.py tests/full-disk

if HAVE_CMOCKA
tests_libharness_la_SOURCES += tests/filled_store.c tests/filled_store.h
check_PROGRAMS += tests/test_crashes tests/test_damage tests/test_upkeep
endif
