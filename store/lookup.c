#include "store/lookup.h"

#include "store/index.h"

/* A series that might answer. */
struct candidate {
	struct index_header header;
	struct setup setup;
	const char *shape;
	unsigned stale;
	bool same_target;
};

struct search {
	struct txn *txn;
	const struct query *query;
	struct digest family;
	struct workload *workload; /* made when first needed: most queries can do without */
	struct candidate *candidates;
	size_t count, capacity;
};

static void search_free(struct search *search)
{
	workload_free(search->workload);
	free(search->candidates);
}

static unsigned staleness(const struct query *query, const struct setup *setup)
{
	return (digest_equal(&setup->source, &query->shape->task->source_hash) ? 0 : STALE_SOURCE) |
	       (!query->compiler || streq(query->compiler, setup->compiler) ? 0 : STALE_COMPILER) |
	       (!query->driver || streq(query->driver, setup->driver) ? 0 : STALE_DRIVER);
}

/* 1 unless the record was made on a CPU of another architecture. */
static int shares_architecture(struct search *search, const struct setup *setup)
{
	const char *asked = search->query->target->architecture;
	autotarget *target = NULL;

	if (!asked)
		return 1;
	if (target_parse(setup->target, &target, search->txn->err) < 0)
		return failure(search->txn->err);
	return target->architecture && streq(target->architecture, asked);
}

static int consider(struct search *search, const struct scan *entry)
{
	const struct query *query = search->query;
	const char *key_end = (const char *)entry->key.mv_data + entry->key.mv_size;
	struct candidate candidate;
	int fits = 1;

	if (!record_read(&entry->value, &candidate.header, sizeof(candidate.header),
			 &candidate.shape, 1))
		return fail_damaged(search->txn, "the index");
	if (setup_get(search->txn, key_end - sizeof(struct digest), &candidate.setup) < 0)
		return failure(search->txn->err);
	if (query->cache != CACHE_ANY && query->cache != candidate.setup.cache)
		return 0;
	candidate.stale = staleness(query, &candidate.setup);
	candidate.same_target = streq(candidate.setup.target, query->target->text);
	if (!candidate.same_target)
		fits = shares_architecture(search, &candidate.setup);
	if (fits <= 0)
		return fits;
	if (!array_reserve(&search->candidates, &search->capacity, search->count,
			   sizeof(candidate)))
		return fail_memory(search->txn->err);
	search->candidates[search->count++] = candidate;
	return 0;
}

static int gather(struct search *search, const struct level *level)
{
	struct key prefix = index_prefix(&search->family, level);
	autoscan scan = { 0 };
	int more;

	search->count = 0;
	index_add_sizes(&prefix, search->query->shape);
	if (scan_start(&scan, search->txn, TABLE_INDEX, &prefix) < 0)
		return failure(search->txn->err);
	while ((more = scan_next(&scan)) > 0)
		if (consider(search, &scan) < 0)
			return failure(search->txn->err);
	return more;
}

/* Another source text is further off than another compiler and driver together. */
static int staleness_grade(unsigned stale)
{
	return __builtin_popcount(stale) + (stale & STALE_SOURCE ? 2 : 0);
}

static int by_preference(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	if (staleness_grade(a->stale) != staleness_grade(b->stale))
		return staleness_grade(a->stale) - staleness_grade(b->stale);
	if (a->setup.cache != b->setup.cache)
		return a->setup.cache == CACHE_COLD ? -1 : 1;
	if (a->same_target != b->same_target)
		return a->same_target ? -1 : 1;
	return a->header.stamp > b->header.stamp ? -1 : 1;
}

static int need_workload(struct search *search)
{
	const struct query *query = search->query;

	return search->workload ? 0
				: workload_new(query->shape, query->target, &search->workload,
					       search->txn->err);
}

static int is_usable(struct search *search, const struct candidate *candidate,
		     const struct rank *rank)
{
	struct target target = *search->query->target;
	autoworkload *workload = NULL;
	autotarget *origin = NULL;
	struct config config;
	int status;

	if (candidate->same_target &&
	    digest_equal(&rank->definition, &search->query->shape->task->definition))
		return 1;
	status = target_parse(candidate->setup.target, &origin, search->txn->err);
	if (status < 0)
		return status;
	target_borrow_facts(&target, origin);
	status = workload_new(search->query->shape, &target, &workload, search->txn->err);
	if (status == 0)
		status = rank_read_config(search->txn, rank, workload, &config);
	return status == 0 ? 1 : status == ERR_NO_ANSWER ? 0 : status;
}

static int best_usable(struct search *search, const struct candidate *candidate, struct rank *out)
{
	struct key prefix = key_of(&candidate->header.series, sizeof(struct digest));
	autoscan scan = { 0 };
	int status;

	if (scan_start(&scan, search->txn, TABLE_RANKS, &prefix) < 0)
		return failure(search->txn->err);
	while ((status = scan_next(&scan)) > 0) {
		status = rank_decode(search->txn, &scan.value, out);
		if (status == 0)
			status = is_usable(search, candidate, out);
		if (status != 0)
			break;
	}
	return status;
}

static int try_level(struct search *search, const struct level *level, struct answer *out)
{
	if (gather(search, level) < 0)
		return failure(search->txn->err);
	if (search->count > 1)
		qsort(search->candidates, search->count, sizeof(*search->candidates),
		      by_preference);
	for (size_t i = 0; i < search->count; i++) {
		const struct candidate *candidate = &search->candidates[i];
		struct rank rank;
		int found = best_usable(search, candidate, &rank);

		if (found > 0)
			*out = (struct answer){
				.config = rank.config,
				.match = level->match,
				.exact_shape = true,
				.stale = candidate->stale,
				.timing = rank.timing,
				.shape = candidate->shape,
				.target = candidate->setup.target,
				.method = candidate->setup.method,
				.compiler = candidate->setup.compiler,
				.driver = candidate->setup.driver,
			};
		if (found != 0)
			return found;
	}
	return 0;
}

static int search_levels(struct search *search, struct answer *out)
{
	struct level levels[MAX_LEVELS];
	size_t count = levels_of(search->query->target, levels);
	int found = index_family(search->query->shape, &search->family, search->txn->err);

	for (size_t i = 0; i < count && found == 0; i++)
		found = try_level(search, &levels[i], out);
	return found;
}

int lookup_answer(struct txn *txn, const struct query *query, enum match required,
		  struct text *text)
{
	CLEANUP(search_free) struct search search = { .txn = txn, .query = query };
	struct answer answer = { .match = MATCH_DEFAULT };
	int found = search_levels(&search, &answer);

	if (found < 0 || (!found && need_workload(&search) < 0) ||
	    answer_require(&answer, required, txn->err) < 0)
		return failure(txn->err);
	if (!found)
		return text_add_default_answer(text, search.workload, txn->err);
	text_add_answer(text, &answer);
	return 0;
}
