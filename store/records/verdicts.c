#include "store/records/verdicts.h"

#include "store/records/wrong_trials.h"

int verdicts_have_faults(struct txn *txn, struct scope scope)
{
	struct key prefix = verdicts_prefix(scope, VERDICT_WRONG);
	autoscan scan = { 0 };
	int found;

	if (!store_has_table(txn->store, TABLE_VERDICTS))
		return 1;
	prefix.length--;
	scan = scan_of(txn, TABLE_VERDICTS, &prefix);
	found = scan_next(&scan);
	if (found <= 0)
		return found;
	return scan.key.mv_size > prefix.length &&
	       ((const uint8_t *)scan.key.mv_data)[prefix.length] < VERDICT_NEARBY;
}

/* For a scan whose prefix is followed by sizes. */
static uint64_t size_at(const struct scan *scan, size_t dim)
{
	return key_number_at(&scan->key, scan->prefix.length + dim * sizeof(uint64_t));
}

/* The first of the entry's sizes that is out of reach, or the count of sizes if none is. */
static size_t first_out_of_reach(const struct scan *scan, const struct shape_key *shape_key)
{
	size_t dim = 0;

	while (dim < shape_key->size_count &&
	       size_ratio(size_at(scan, dim), shape_key->sizes[dim]) <= FURTHEST_RATIO)
		dim++;
	return dim;
}

/* Skips all the entries that are out of reach for the same reason as this one, at size @dim. */
static int skip_out_of_reach(struct scan *scan, const struct shape_key *shape_key, size_t dim)
{
	uint64_t least = (uint64_t)((double)shape_key->sizes[dim] / FURTHEST_RATIO);
	struct key next = scan->prefix;

	if (size_at(scan, dim) > shape_key->sizes[dim]) {
		if (dim == 0)
			return 0;
		dim--;
		least = 0;
	}
	for (size_t i = 0; i < dim; i++)
		key_add_number(&next, size_at(scan, i));
	key_add_number(&next, MAX(least, size_at(scan, dim) + 1));
	return scan_seek(scan, &next);
}

static int next_in_reach(struct scan *scan, const struct shape_key *shape_key)
{
	size_t dim, count = shape_key->size_count;
	int more = scan_next(scan);

	for (; more > 0; more = skip_out_of_reach(scan, shape_key, dim)) {
		if (scan->key.mv_size < scan->prefix.length + count * sizeof(uint64_t))
			return fail_damaged(scan->txn, "a verdict");
		if ((dim = first_out_of_reach(scan, shape_key)) == count)
			break;
	}
	return more;
}

int verdict_find(struct txn *txn, struct scope scope, enum verdict_kind kind,
		 const struct digest *config, enum extent extent)
{
	struct key prefix = verdicts_prefix(scope, kind);
	autoscan scan = { 0 };
	int more;

	if (!store_has_table(txn->store, TABLE_VERDICTS))
		return kind == VERDICT_WRONG ? wrong_trial_find(txn, scope, config) : 0;
	key_add(&prefix, config, sizeof(*config));
	if (extent == AT_SHAPE)
		key_add_sizes(&prefix, scope.shape_key);
	scan = scan_of(txn, TABLE_VERDICTS, &prefix);
	while ((more = extent == AT_SHAPE ? scan_next(&scan)
					  : next_in_reach(&scan, scope.shape_key)) > 0)
		if ((more = verdict_counts(&scan, false)) != 0)
			break;
	return more;
}

static bool is_near_box(const struct scan *scan, const struct shape_key *from,
			const struct shape_key *to)
{
	for (size_t dim = 0; dim < from->size_count; dim++) {
		double size = (double)size_at(scan, dim);

		if (size * FURTHEST_RATIO < (double)from->sizes[dim] ||
		    size > (double)to->sizes[dim] * FURTHEST_RATIO)
			return false;
	}
	return true;
}

int verdict_find_near_box(struct txn *txn, struct scope scope, const struct shape_key *to,
			  enum verdict_kind kind, const struct digest *domain,
			  const struct digest *config)
{
	struct key prefix = verdicts_prefix(scope, kind);
	autoscan scan = { 0 };
	int more;

	if (domain)
		key_add(&prefix, domain, sizeof(*domain));
	key_add(&prefix, config, sizeof(*config));
	scan = scan_of(txn, TABLE_VERDICTS, &prefix);
	while ((more = verdict_next(&scan)) > 0) {
		if (scan.key.mv_size < prefix.length + to->size_count * sizeof(uint64_t))
			return fail_damaged(txn, "a verdict");
		if (is_near_box(&scan, scope.shape_key, to))
			break;
	}
	return more;
}

int nearby_find_fault(struct txn *txn, struct scope scope, const struct digest *domain,
		      const struct digest *config, json_t **out)
{
	struct key prefix = verdicts_prefix(scope, VERDICT_NEARBY_FAULT);
	autoscan scan = { 0 };
	struct verdict verdict;
	int more;

	if (!store_has_table(txn->store, TABLE_VERDICTS))
		return 0;
	key_add(&prefix, domain, sizeof(*domain));
	key_add(&prefix, config, sizeof(*config));
	scan = scan_of(txn, TABLE_VERDICTS, &prefix);
	while ((more = next_in_reach(&scan, scope.shape_key)) > 0)
		if (distance_to(scope.shape_key, &scan.key, prefix.length) != 1 &&
		    (more = verdict_counts(&scan, false)) != 0)
			break;
	return more > 0 && verdict_decode(txn, &scan.value, out, &verdict) < 0 ? failure(txn->err)
									       : more;
}

/* With the scanner, since one lookup may read the checks of thousands of shapes. */
static int add_nearby(const struct scan *scan, struct nearby_list *list)
{
	struct nearby_entry *last = list->count > 0 ? &list->items[list->count - 1] : NULL;
	struct nearby_entry entry = { .verdict = scan->value };

	if (scan->key.mv_size != scan->prefix.length + sizeof(entry.config) + sizeof(uint64_t))
		return fail_damaged(scan->txn, "a verdict");
	if (json_scanner_read(&list->scanner, scan->txn, &scan->value, "a verdict") < 0)
		return failure(scan->txn->err);
	memcpy(&entry.config, (const char *)scan->key.mv_data + scan->prefix.length,
	       sizeof(entry.config));
	entry.max_growth = py_number(py_member(list->scanner.json.nodes, "max_growth"));
	if (!last || !digest_equal(&last->config, &entry.config)) {
		array_grow(&list->items, &list->capacity, list->count, sizeof(entry));
		list->items[list->count++] = entry;
	} else if (growth_outranks(entry.max_growth, last->max_growth)) {
		*last = entry;
	}
	return 0;
}

int nearby_list_read(struct txn *txn, struct scope scope, const struct digest *domain,
		     struct nearby_list *out)
{
	struct key prefix = nearby_prefix(scope, domain);
	autoscan scan = scan_of(txn, TABLE_VERDICTS, &prefix);
	int more;

	out->count = 0;
	while ((more = verdict_next(&scan)) > 0)
		if (add_nearby(&scan, out) < 0)
			return failure(txn->err);
	return more;
}

struct nearby_entry *nearby_list_find(const struct nearby_list *list, const struct digest *config)
{
	for (size_t i = 0; i < list->count; i++)
		if (digest_equal(&list->items[i].config, config))
			return &list->items[i];
	return NULL;
}

void nearby_list_free(struct nearby_list *list)
{
	free(list->items);
	json_scanner_free(&list->scanner);
}

int verdict_find_variation(struct txn *txn, const struct workload *workload,
			   const struct config *config)
{
	const struct shape_key shape_key = shape_key_of(&workload->shape);
	autojson *json = config_to_json(workload, config);
	struct digest id;

	if (config_id_of_json(json, &id, txn->err) < 0)
		return failure(txn->err);
	return verdict_find(txn, (struct scope){ &shape_key, &workload->task->source_hash },
			    VERDICT_VARIES, &id, AT_SHAPE);
}

int verdicts_each_fault(struct txn *txn, const struct workload *workload, enum verdict_kind kind,
			int (*visit)(const struct trial *trial, void *context), void *context)
{
	const struct shape_key shape_key = shape_key_of(&workload->shape);
	struct key prefix =
		verdicts_prefix((struct scope){ &shape_key, &workload->task->source_hash }, kind);
	autoscan scan = scan_of(txn, TABLE_VERDICTS, &prefix);
	int more;

	while ((more = verdict_next(&scan)) > 0) {
		struct trial trial = { .outcome.varies = true };
		autojson *json = NULL;
		struct verdict verdict;
		int status;

		if (distance_to(&shape_key, &scan.key, prefix.length + sizeof(struct digest)) != 1)
			continue;
		if (verdict_decode(txn, &scan.value, &json, &verdict) < 0)
			return failure(txn->err);
		if (kind == VERDICT_WRONG)
			outcome_fail(&trial.outcome, TRIAL_WRONG,
				     "an earlier job found it wrong at this shape");
		status = workload_read_config(workload, verdict.config, &trial.config, txn->err);
		if (status != ERR_NO_ANSWER && (status < 0 || visit(&trial, context) < 0))
			return failure(txn->err);
	}
	return more;
}
