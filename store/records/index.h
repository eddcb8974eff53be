/* The tables that lead a query to its answer. */
#pragma once

#include "protocol/answer.h"
#include "store/records/batches.h"
#include "store/records/setups.h"
#include "store/records/shape_key.h"
#include "store/records/trials.h"

struct level {
	enum match match;
	const char *name; /* the model, device, key or kind */
};

#define MAX_LEVELS (TARGET_MAX_KEYS + 3)

/* The levels of @target, in the order that a lookup tries them. Returns their count. */
size_t levels_of(const struct target *target, struct level levels[MAX_LEVELS]);
bool level_includes(const struct level *level, const struct target *target);
/* True if @other shares the most specific level of @target. */
bool first_level_includes(const struct target *target, const struct target *other);

/* What a series is of. */
struct series_info {
	struct digest id, setup;
	struct shape_key shape_key;
	uint64_t batch;
	const char *task;
	const char *backend; /* empty for AutoTVM */
	const char *shape;   /* as JSON; for AutoTVM, the workload */
};

/*
 * The index lists each series under each level that can find it:
 *
 *     family, level, cells, sizes, setup, batch  ->  series, stamp, shape
 *
 * A size's cell is its half octave, so shapes that are near in every size lie in a few short runs.
 * An AutoTVM workload has few series, and lists them once, under no level.
 */
struct index_header {
	struct digest series;
	uint64_t stamp; /* higher for a series that was opened later */
};

#define INDEX_TAIL_BYTES (sizeof(struct digest) + sizeof(uint64_t))

uint8_t cell_of(uint64_t size);
uint64_t cell_start(unsigned cell);
struct key index_prefix(const struct digest *family, const struct level *level);
void index_add_sizes(struct key *key, const struct shape_key *shape_key);
struct key index_key(const struct series_info *info, const struct level *level);

/* These keep the index, the series' own record and its entry under its task's name in step. */
int series_register(struct txn *txn, const struct series_info *info, const struct target *target);
/* With a stamp from the fleet, unless the series has a later one. */
int series_register_at(struct txn *txn, const struct series_info *info, const struct target *target,
		       uint64_t stamp);
int series_unregister(struct txn *txn, const struct series_info *info, const struct target *target);
int series_decode(struct txn *txn, const MDB_val *key, const MDB_val *value,
		  struct series_info *out);
/* 1 with the series, or 0. An import that is being deleted has trials, but no series. */
int series_find(struct txn *txn, const struct digest *id, struct series_info *out);
/* For one that must exist. */
int series_get(struct txn *txn, const struct digest *id, struct series_info *out);
/* In TABLE_NAMES, the keys that start so end in the ids of that task's series. */
struct key names_prefix(const char *task);
struct key names_key(const struct series_info *info);

/* An entry of TABLE_INDEX, with what its key leads to. */
struct index_entry {
	struct index_header header;
	const char *shape;
	const struct machine *machine;
	struct batch batch;
};

int index_decode(const struct scan *scan, struct index_entry *out);
