/* The tables that lead a query to its answer. */
#pragma once

#include "protocol/answer.h"
#include "store/db/table.h"
#include "store/records/series.h"

/* Trials that were measured here belong to no batch. */
#define NO_BATCH 0

/* A family is a task with the dimensions that must match exactly, or an AutoTVM workload. */
struct place {
	struct digest family;
	size_t size_count;
	uint64_t sizes[TASK_MAX_SIZES];
};

int place_of_shape(const struct shape *shape, struct place *out, struct error *err);

/* A shape is in reach of another if none of its sizes differs by more than this factor. */
#define FURTHEST_RATIO 2.0
/* Products of the same ratios in another order may differ in their last bits. */
#define RATIO_SLACK (1 + 1e-12)

static inline double size_ratio(uint64_t a, uint64_t b)
{
	return a > b ? (double)a / (double)b : (double)b / (double)a;
}

void key_add_sizes(struct key *key, const struct place *place);
/* To the sizes at @offset in @key: the product of their ratios, or infinite if out of reach. */
double distance_to(const struct place *place, const MDB_val *key, size_t offset);

struct level {
	enum match match;
	const char *name; /* the model, device, key or kind */
};

#define MAX_LEVELS (TARGET_MAX_KEYS + 3)

/* The levels of @target, in the order that a lookup tries them. Returns their count. */
size_t levels_of(const struct target *target, struct level levels[MAX_LEVELS]);
bool level_includes(const struct level *level, const struct target *target);

/* What a series is of. */
struct series_info {
	struct digest id, setup;
	struct place place;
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
void index_add_sizes(struct key *key, const struct place *place);
struct key index_key(const struct series_info *info, const struct level *level);

/* These keep the index, the series' own record and its entry under its task's name in step. */
int series_register(struct txn *txn, const struct series_info *info, const struct target *target);
/* With a stamp from the fleet, unless the series has a later one. */
int series_register_at(struct txn *txn, const struct series_info *info, const struct target *target,
		       uint64_t stamp);
int series_unregister(struct txn *txn, const struct series_info *info, const struct target *target);
int series_decode(struct txn *txn, const MDB_val *key, const MDB_val *value,
		  struct series_info *out);
int series_get(struct txn *txn, const struct digest *id, struct series_info *out);
/* In TABLE_NAMES, the keys that start so end in the ids of that task's series. */
struct key names_prefix(const char *task);
struct key names_key(const struct series_info *info);

/* A trial's key is its series, its config's digest, and a number that rises through the store. */
#define TRIAL_NUMBER_OFFSET (2 * sizeof(struct digest))
#define TRIAL_KEY_BYTES (TRIAL_NUMBER_OFFSET + sizeof(uint64_t))

/* series.c: the start of the keys of a config's trials. */
int config_key(const struct digest *series, const json_t *config, struct key *out,
	       struct error *err);
/* Takes back the ranks of the trials whose keys start so. Returns 1 if there were any. */
int config_unrank(struct txn *txn, const struct digest *series, const struct key *config);
/* 1 if the config has last failed for another cause than a lack of time, or else 0. */
int config_has_failed(struct txn *txn, const struct digest *series, const json_t *config);
/* 1 with how it last failed, or 0. A timeout counts only where nothing else is known. */
int config_get_failure(struct txn *txn, const struct digest *series, const json_t *config,
		       enum trial_status *out);
/* 1 unless a later trial of its config takes the rank, as all but a timeout do. */
int trial_is_last_word(struct txn *txn, const struct key *trial);
/* Leaves *@out alone if the series has none. */
int playoff_get_latest(struct txn *txn, const struct digest *series, json_t **out);

/*
 * The ranks hold a series' successes, best first:
 *
 *     series, tier, score, number  ->  definition, config, timing, traits, checksum
 */
enum tier {
	TIER_PLAYOFF,
	TIER_TRIAL,
};

struct rank {
	enum tier tier;
	double score;
	uint64_t number; /* of the trial, or of the line in its batch */
	/* The task under which the config was legal. While that is unchanged, it needs no check. */
	struct digest definition;
	const char *config;
	const char *timing;
	const char *traits; /* from text_add_traits(), under that definition; NULL if not kept */
};

#define RANK_KEY_BYTES (sizeof(struct digest) + 1 + 2 * sizeof(uint64_t))

struct key rank_key(const struct digest *series, enum tier tier, double score, uint64_t number);
int rank_put(struct txn *txn, const struct digest *series, const struct rank *rank);
int rank_decode(const struct scan *entry, struct rank *out);
/* As workload_read_config(), for a rank's config. */
int rank_read_config(struct txn *txn, const struct rank *rank, const struct workload *workload,
		     struct config *out);
