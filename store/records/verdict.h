/*
 * A verdict is what is known of a config's results, for one source and shape. Unlike a time, it
 * holds on every machine and under every compiler, and no later trial undoes it.
 *
 *     family, source, kind, config, sizes, batch          ->  the verdict, as JSON
 *     family, source, kind, sizes, domain, config, batch  ->  the same, for VERDICT_NEARBY
 *     family, source, kind, domain, config, sizes, batch  ->  the same, for VERDICT_NEARBY_FAULT
 *     task, source, kind, hash of the list, batch         ->  the same, for VERDICT_DEPENDENCIES
 *     family, zeros, kind, bounds and a hash, batch       ->  a tuned range, for VERDICT_RANGE
 *
 * The JSON stands alone, and is what packages and the fleet carry.
 */
#pragma once

#include "base/pyjson.h"
#include "store/records/shape_key.h"

enum verdict_kind {
	VERDICT_WRONG,
	VERDICT_VARIES,
	VERDICT_NEARBY,	      /* a struct nearby_check */
	VERDICT_DEPENDENCIES, /* of no one config: the files that the source's builds read */
	VERDICT_NEARBY_FAULT, /* repeats a check that found a fault, for a search by config */
	VERDICT_RANGE, /* unlike the others, it is of one setup, and a later one replaces it */
	VERDICT_KIND_COUNT,
};

/* What verdicts are about, apart from the config. */
struct scope {
	const struct shape_key *shape_key;
	const struct digest *source;
};

/* It borrows its strings and its JSON. */
struct verdict {
	enum verdict_kind kind;

	struct shape_key shape_key;
	struct digest source;
	json_t *config;

	/* Of the two nearby kinds, as in struct nearby_check. */
	struct digest domain;
	double max_growth;
	bool has_fault;
	const char *reason;

	/* Of VERDICT_DEPENDENCIES, which has only these. */
	const char *task;
	json_t *list;

	json_t *range; /* of VERDICT_RANGE, which has only this: its whole JSON */
};

json_t *verdict_to_json(const struct verdict *verdict);
/* ERR_INPUT if @json is none. */
int verdict_from_json(json_t *json, struct verdict *out, struct error *err);
/* The same check, which gives its key without the batch. */
int verdict_key(json_t *json, struct key *out, struct error *err);
/* For a value in TABLE_VERDICTS. The caller frees *@json, which @out borrows from. */
int verdict_decode(struct txn *txn, const MDB_val *value, json_t **json, struct verdict *out);
enum verdict_kind verdict_kind_of(const struct scan *entry);
uint64_t verdict_batch(const struct scan *entry);
/* 1 if the entry's batch is live, and for @own_only no package, or else 0. */
int verdict_counts(const struct scan *entry, bool own_only);
/* Moves a scan of TABLE_VERDICTS to the next entry that counts. A store of format 1 has none. */
int verdict_next(struct scan *scan);

/* The same for every spelling and order of a config's values. @config is JSON. */
int config_id(struct pyjson *scanner, const char *config, struct digest *out, struct error *err);
int config_id_of_json(const json_t *config, struct digest *out, struct error *err);

struct key verdicts_prefix(struct scope scope, enum verdict_kind kind);
/* A list of dependencies holds for all shapes, so this stands where others have their family. */
struct digest dependencies_family(const char *task_name);
struct key dependencies_prefix(const char *task_name, const struct digest *source);
/* A range of another source may answer too, and so has none in its key. */
struct key ranges_prefix(const struct digest *family);
/* Of the checks at that shape. */
struct key nearby_prefix(struct scope scope, const struct digest *domain);

/* A failed check outranks any that passed, and of two that passed the wider counts. */
static inline bool growth_outranks(double growth, double other)
{
	return other != 0 && (growth == 0 || growth > other);
}
