/*
 * A verdict is what is known of a config's results, for one source and shape. Unlike a time, it
 * holds on every machine and under every compiler, and no later trial undoes it.
 *
 *     family, source, kind, config, sizes, batch          ->  the verdict, as JSON
 *     family, source, kind, sizes, domain, config, batch  ->  the same, for VERDICT_NEARBY
 *     task, source, kind, hash of the list, batch         ->  the same, for VERDICT_DEPENDENCIES
 *
 * The JSON stands alone, and is what packages and the fleet carry.
 */
#pragma once

#include "base/pyjson.h"
#include "store/records/index.h"

enum verdict_kind {
	VERDICT_WRONG,
	VERDICT_VARIES,
	VERDICT_NEARBY,	      /* a struct nearby_check */
	VERDICT_DEPENDENCIES, /* of no one config: the files that the source's builds read */
	VERDICT_KIND_COUNT,
};

/* What verdicts are about, apart from the config. */
struct scope {
	const struct place *place;
	const struct digest *source;
};

/* The same for every spelling and order of a config's values. @config is JSON. */
int config_id(struct pyjson *scanner, const char *config, struct digest *out, struct error *err);
int config_id_of_json(const json_t *config, struct digest *out, struct error *err);

struct key verdicts_prefix(struct scope scope, enum verdict_kind kind);
/* A list of dependencies holds for all shapes, so this stands where others have their family. */
struct digest dependencies_family(const char *task_name);
struct key dependencies_prefix(const char *task_name, const struct digest *source);
/* Of the checks at that shape. */
struct key nearby_prefix(struct scope scope, const struct digest *domain);
/* Checks a verdict from outside, and gives its key without the batch. ERR_INPUT if it is none. */
int verdict_key(json_t *verdict, struct key *out, struct error *err);
uint64_t verdict_batch(const struct scan *entry);
/* 1 if the entry's batch is live, and for @own_only no package, or else 0. */
int verdict_counts(const struct scan *entry, bool own_only);

/* Returns 1 if it was news, or 0. The order in which verdicts come makes no difference. */
int verdict_put(struct txn *txn, json_t *verdict, uint64_t batch);
/* Keeps any verdict that a trial or a play-off's place implies. The fleet gets it if @is_own. */
int verdict_draw(struct txn *txn, const struct digest *series, const json_t *trial, bool is_own);
/* On joining a fleet: adds the verdicts to the journal, if any were made outside one. */
int verdicts_share_backlog(struct txn *txn);

/* verdicts_find.c */

/* 1 if any config of the task and source is wrong or varies, at any shape; or else 0. */
int verdicts_have_faults(struct txn *txn, struct scope scope);

enum extent {
	AT_SHAPE,
	IN_REACH, /* or at any shape that is near enough to lend to it */
};

/* For VERDICT_WRONG and VERDICT_VARIES: 1 if there is such a verdict, or else 0. */
int verdict_find(struct txn *txn, struct scope scope, enum verdict_kind kind,
		 const struct digest *config, enum extent extent);

struct nearby_entry {
	struct digest config;
	double max_growth;
	MDB_val verdict;
	bool is_met; /* for the caller's use; false at first */
};

struct nearby_list {
	struct nearby_entry *items; /* one for each config */
	size_t count, capacity;
	struct pyjson scanner;
	struct text copy;
};

/* Replaces what @out holds with the checks at that shape. */
int nearby_list_read(struct txn *txn, struct scope scope, const struct digest *domain,
		     struct nearby_list *out);
struct nearby_entry *nearby_list_find(const struct nearby_list *list, const struct digest *config);
void nearby_list_free(struct nearby_list *list);

/* 1 with a check under @domain in which the config failed to run right, at another shape in reach.
 */
int nearby_find_fault(struct txn *txn, struct scope scope, const struct digest *domain,
		      const struct digest *config, json_t **out);

/* A failed check outranks any that passed, and of two that passed the wider counts. */
static inline bool growth_outranks(double growth, double other)
{
	return other != 0 && (growth == 0 || growth > other);
}
