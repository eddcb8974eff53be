libcommon_la_SOURCES += \
	base/arena.c base/arena.h \
	base/cancel.c base/cancel.h \
	base/clock.c base/clock.h \
	base/cores.c base/cores.h \
	base/digest.c base/digest.h \
	base/directory.c base/directory.h \
	base/error.c base/error.h \
	base/file.c base/file.h \
	base/hash_table.c base/hash_table.h \
	base/json.c base/json.h \
	base/log.c base/log.h \
	base/memory.c base/memory.h \
	base/overwrite.c base/overwrite.h \
	base/paths.c base/paths.h \
	base/process.c base/process.h \
	base/pyjson.c base/pyjson.h \
	base/random.h \
	base/replacement.c base/replacement.h \
	base/statistics.c base/statistics.h \
	base/text.c base/text.h \
	base/user_cache.c base/user_cache.h \
	base/util.h
