/* Which series may answer, in what order, and with which of their configs. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "store/search.h"

/* 3.10 is 3010000, so that it is nearer to 3.5.1 than to 3.3.1. Zero if there is no version. */
static double version_in(const char *text)
{
	for (const char *at = text; *(at += strcspn(at, "0123456789"));) {
		double version = 0;
		int parts = 0;
		char *end;

		do {
			version += (double)strtoul(at, &end, 10) * pow(1000, 2 - parts++);
			at = end + (*end == '.');
		} while (*end == '.' && isdigit((unsigned char)*at));
		if (parts > 1)
			return version;
	}
	return 1e6 * (double)strtoul(text + strcspn(text, "0123456789"), NULL, 10);
}

static void weigh_version(struct candidate *candidate, enum staleness what, const char *asked,
			  const char *stored)
{
	if (!asked || !*stored || streq(asked, stored))
		return;
	candidate->stale |= what;
	candidate->preferences[BY_STALENESS] += 1;
	candidate->preferences[BY_VERSION] += fabs(version_in(asked) - version_in(stored));
}

/* From 0 for the same to 1 for unrelated. Numbers and names can be in between. */
static double difference(const char *a, const char *b)
{
	size_t common = 0;
	double x, y;

	if (streq(a, b))
		return 0;
	if (parse_real(a, &x) && parse_real(b, &y) && x > 0 && y > 0)
		return 1 - fmin(x, y) / fmax(x, y);
	while (a[common] && tolower((unsigned char)a[common]) == tolower((unsigned char)b[common]))
		common++;
	return 1 - 0.5 * (double)common / (double)MAX(strlen(a), strlen(b));
}

/* What only one of the two states counts for less than what they disagree on. */
static double dissimilarity(const struct target *asked, const struct target *stored)
{
	unsigned both = asked->known_facts & stored->known_facts;
	double sum =
		streq(asked->model, UNKNOWN_MODEL) ? 0 : difference(asked->model, stored->model);
	size_t shared = 0;

	if (asked->architecture && stored->architecture &&
	    !streq(asked->architecture, stored->architecture))
		sum += 8;
	if (both & 1U << FACT_VECTOR_BYTES &&
	    asked->facts[FACT_VECTOR_BYTES] != stored->facts[FACT_VECTOR_BYTES])
		sum += 4;
	for (size_t i = 0; i < asked->key_count; i++)
		sum += !target_has_key(stored, asked->keys[i]);
	for (size_t i = 0; i < asked->attribute_count; i++) {
		const struct attribute *attribute = &asked->attributes[i];
		const char *value = target_attribute(stored, attribute->name);

		sum += value ? difference(attribute->value, value) : 0.75;
		shared += value != NULL;
	}
	return sum + 0.001 * (double)(stored->attribute_count - shared);
}

static void weigh(const struct query *query, struct candidate *candidate)
{
	const struct setup *setup = &candidate->machine->setup;
	const struct target *stored = candidate->machine->target;
	const struct tophub_package *selected =
		candidate->batch.is_package ? tophub_select(query->target) : NULL;
	double *preferences = candidate->preferences;

	/* Another source text is further off than another compiler and driver together. */
	if (query->shape && !digest_equal(&setup->source, &query->shape->task->source_hash)) {
		candidate->stale = STALE_SOURCE;
		preferences[BY_STALENESS] = 3;
	}
	weigh_version(candidate, STALE_COMPILER, query->compiler, setup->compiler);
	weigh_version(candidate, STALE_DRIVER, query->driver, setup->driver);
	preferences[BY_CACHE] = setup->cache != CACHE_COLD;
	preferences[BY_KIND] = !streq(stored->kind, query->target->kind);
	preferences[BY_ORIGIN] = candidate->batch.is_package;
	preferences[BY_PACKAGE] = selected && !streq(selected->name, candidate->batch.name);
	preferences[BY_ATTRIBUTES] = streq(setup->target, query->target->text)
					     ? 0
					     : dissimilarity(query->target, stored);
}

int candidate_compare(const struct candidate *a, const struct candidate *b)
{
	for (size_t i = 0; i < PREFERENCE_COUNT; i++)
		if (a->preferences[i] != b->preferences[i])
			return a->preferences[i] < b->preferences[i] ? -1 : 1;
	return 0;
}

/* AutoTVM's logs say neither how they timed, nor anything that a CPU could not compile. */
static const char *objection_to(const struct query *query, const struct machine *machine)
{
	const char *asked = query->target->architecture, *stored = machine->target->architecture;

	if (query->tvm)
		return NULL;
	if (query->cache != CACHE_ANY && query->cache != machine->setup.cache)
		return "it was timed with the other cache method";
	if (asked && !(stored && streq(asked, stored)))
		return "it is from a CPU of another architecture";
	return NULL;
}

/* Every level lists these series again, and the first is enough. */
static void note_if_own(struct search *search, const struct candidate *candidate)
{
	if (candidate->distance == 1 && !candidate->stale && candidate->batch.id == NO_BATCH &&
	    search->level == search->levels && search->own_count < ARRAY_SIZE(search->own_series) &&
	    streq(candidate->machine->setup.target, search->query->target->text))
		search->own_series[search->own_count++] = candidate->header.series;
}

int candidate_consider(struct search *search, const struct scan *entry, double distance)
{
	size_t tail = entry->key.mv_size - INDEX_TAIL_BYTES;
	struct candidate candidate = { .distance = distance };
	const char *objection;

	if (entry->key.mv_size < INDEX_TAIL_BYTES ||
	    !record_read(&entry->value, &candidate.header, sizeof(candidate.header),
			 &candidate.shape, 1))
		return fail_damaged(search->txn, "the index");
	if (machine_get(search->txn, (const char *)entry->key.mv_data + tail, &candidate.machine) <
	    0)
		return failure(search->txn->err);
	if (!level_includes(search->level, candidate.machine->target))
		return 0;
	if (batch_get(search->txn, key_number_at(&entry->key, tail + sizeof(struct digest)),
		      &candidate.batch) < 0)
		return failure(search->txn->err);
	if (!candidate.batch.is_live)
		return 0;
	objection = objection_to(search->query, candidate.machine);
	if (objection)
		return distance == 1 ? note_candidate(search, &candidate, objection) : 0;
	weigh(search->query, &candidate);
	note_if_own(search, &candidate);
	if (!array_reserve(&search->candidates, &search->capacity, search->count,
			   sizeof(candidate)))
		return fail_memory(search->txn->err);
	search->candidates[search->count++] = candidate;
	search->reach = fmin(search->reach, distance);
	return 0;
}

static int check_tvm_config(struct search *search, const struct rank *rank)
{
	int64_t limit = search->query->target->facts[FACT_MAX_THREADS];
	double threads;

	if (limit == NO_LIMIT)
		return 0;
	if (pyjson_parse(&search->scanner, rank->config, search->txn->err) < 0)
		return search->txn->err->kind == ERR_INPUT ? fail_damaged(search->txn, "a config")
							   : failure(search->txn->err);
	threads = tvm_threads(search->query->tvm->task.data, search->scanner.nodes);
	if (threads > (double)limit)
		return fail(search->txn->err, ERR_NO_ANSWER,
			    "it needs %.0f threads per block, and the limit is %" PRId64, threads,
			    limit);
	return 0;
}

/* What the asker does not say of its machine rules nothing out. */
static int need_workload(struct search *search, const struct target *origin)
{
	struct target seen_as = *search->query->target;

	target_borrow_facts(&seen_as, origin);
	if (search->workload &&
	    memcmp(seen_as.facts, search->seen_as.facts, sizeof(seen_as.facts)) == 0)
		return 0;
	workload_free(STEAL(search->workload));
	search->seen_as = seen_as;
	return workload_new(search->query->shape, &search->seen_as, &search->workload,
			    search->txn->err);
}

static int check_not_failed_here(struct search *search, const struct config *config)
{
	for (size_t i = 0; i < search->own_count; i++) {
		int failed = series_config_failed(search->txn,
						  &(struct series){ .workload = search->workload,
								    .id = search->own_series[i] },
						  config);

		if (failed != 0)
			return failed < 0 ? failed
					  : fail(search->txn->err, ERR_NO_ANSWER,
						 "it failed with this shape on this machine");
	}
	return 0;
}

/* 0 if it is usable, or ERR_NO_ANSWER with the reason. Drops traits that may not hold here. */
static int check(struct search *search, struct candidate *candidate, struct rank *rank)
{
	const struct query *query = search->query;
	struct config *config = &candidate->config;

	candidate->has_config = false;
	if (query->tvm)
		return check_tvm_config(search, rank);
	if (candidate->distance == 1 && !filter_is_set(&query->filter) &&
	    digest_equal(&rank->definition, &query->shape->task->definition) &&
	    streq(candidate->machine->setup.target, query->target->text))
		return 0;
	rank->traits = NULL;
	if (need_workload(search, candidate->machine->target) < 0 ||
	    rank_read_config(search->txn, rank, search->workload, config) < 0 ||
	    filter_check(&query->filter, search->workload, config, search->txn->err) < 0)
		return failure(search->txn->err);
	candidate->has_config = true;
	return check_not_failed_here(search, config);
}

int candidate_examine(struct search *search, struct candidate *candidate)
{
	struct key prefix = key_of(&candidate->header.series, sizeof(struct digest));
	struct error *err = search->txn->err;
	autoscan scan = { 0 };
	struct rank rank;
	int more, status;

	if (scan_start(&scan, search->txn, TABLE_RANKS, &prefix) < 0)
		return failure(err);
	while ((more = scan_next(&scan)) > 0) {
		if (rank_decode(&scan, &rank) < 0)
			return failure(err);
		if (candidate->best_score == 0)
			candidate->best_score = rank.score;
		status = check(search, candidate, &rank);
		if (status == 0)
			candidate->rank = rank;
		if (status != ERR_NO_ANSWER)
			return status;
		if (!search->first_skip.kind)
			error_set(&search->first_skip, ERR_NO_ANSWER, "%s", err->message);
		if (note_skipped_rank(search, &rank, err->message) < 0)
			return failure(err);
	}
	return more;
}

int candidate_spell(struct search *search, const struct candidate *candidate, struct text *spelling,
		    struct text *traits)
{
	struct config config = candidate->config;
	autojson *json = NULL;

	if (need_workload(search, candidate->machine->target) < 0 ||
	    (!candidate->has_config &&
	     rank_read_config(search->txn, &candidate->rank, search->workload, &config) < 0))
		return failure(search->txn->err);
	json = config_to_json(search->workload, &config);
	text_add_json(spelling, json, JSON_COMPACT);
	text_add_traits(traits, search->workload, &config);
	return spelling->failed || traits->failed ? fail_memory(search->txn->err) : 0;
}
