/* Reads verdicts. */
#include <math.h>
#include <stdio.h>

#include "store/db/upgrade.h"
#include "store/records/tasks.h"
#include "store/records/verdicts.h"
#include "task/toolchain/dependencies.h"

int verdicts_have_faults(struct txn *txn, struct scope scope)
{
	struct key prefix = verdicts_prefix(scope, VERDICT_WRONG);
	autoscan scan = { 0 };
	int found;

	if (!store_has_table(txn->store, TABLE_VERDICTS))
		return 1;
	prefix.length--;
	if (scan_start(&scan, txn, TABLE_VERDICTS, &prefix) < 0 || (found = scan_next(&scan)) < 0)
		return failure(txn->err);
	return found && scan.key.mv_size > prefix.length &&
	       ((const uint8_t *)scan.key.mv_data)[prefix.length] < VERDICT_NEARBY;
}

static int pass_out_of_reach(struct scan *scan, const struct place *place, int more)
{
	size_t sizes_at = scan->prefix.length;

	for (; more > 0 && !isfinite(distance_to(place, &scan->key, sizes_at));
	     more = scan_next(scan))
		if ((double)key_number_at(&scan->key, sizes_at) >
		    FURTHEST_RATIO * (double)place->sizes[0])
			return 0;
	return more;
}

/* For a scan whose prefix is followed by sizes. Those in reach lie in one run of the first. */
static int next_in_reach(struct scan *scan, const struct place *place)
{
	struct key start;

	if (scan->started || place->size_count == 0)
		return pass_out_of_reach(scan, place, scan_next(scan));
	start = scan->prefix;
	key_add_number(&start, (uint64_t)((double)place->sizes[0] / FURTHEST_RATIO));
	return pass_out_of_reach(scan, place, scan_seek(scan, &start));
}

int verdict_find(struct txn *txn, struct scope scope, enum verdict_kind kind,
		 const struct digest *config, enum extent extent)
{
	struct key prefix = verdicts_prefix(scope, kind);
	autoscan scan = { 0 };
	int more;

	if (!store_has_table(txn->store, TABLE_VERDICTS))
		return kind == VERDICT_WRONG ? find_wrong_trial(txn, scope, config) : 0;
	key_add(&prefix, config, sizeof(*config));
	if (extent == AT_SHAPE)
		key_add_sizes(&prefix, scope.place);
	if (scan_start(&scan, txn, TABLE_VERDICTS, &prefix) < 0)
		return failure(txn->err);
	while ((more = extent == AT_SHAPE ? scan_next(&scan) : next_in_reach(&scan, scope.place)) >
	       0)
		if ((more = verdict_counts(&scan, false)) != 0)
			break;
	return more;
}

int nearby_find_fault(struct txn *txn, struct scope scope, const struct digest *domain,
		      const struct digest *config, json_t **out)
{
	const struct key prefix = verdicts_prefix(scope, VERDICT_NEARBY);
	size_t domain_at = prefix.length + scope.place->size_count * sizeof(uint64_t);
	struct key wanted = key_of(domain, sizeof(*domain));
	autoscan scan = { 0 };
	int more;

	if (!store_has_table(txn->store, TABLE_VERDICTS))
		return 0;
	key_add(&wanted, config, sizeof(*config));
	if (scan_start(&scan, txn, TABLE_VERDICTS, &prefix) < 0)
		return failure(txn->err);
	while ((more = next_in_reach(&scan, scope.place)) > 0) {
		autojson *check = NULL;
		int counts;

		if (scan.key.mv_size < domain_at + wanted.length ||
		    memcmp((const char *)scan.key.mv_data + domain_at, wanted.bytes,
			   wanted.length) != 0 ||
		    distance_to(scope.place, &scan.key, prefix.length) == 1)
			continue;
		if ((counts = verdict_counts(&scan, false)) < 0 ||
		    record_parse_json(txn, scan.value.mv_data, scan.value.mv_size, &check) < 0)
			return failure(txn->err);
		if (counts && json_get_bool(check, "fault")) {
			*out = STEAL(check);
			break;
		}
	}
	return more;
}

/* With the scanner, since one lookup may read the checks of thousands of shapes. */
static int read_nearby(const struct scan *entry, struct nearby_list *list, struct nearby_entry *out)
{
	struct error *err = entry->txn->err;

	list->copy.length = 0;
	text_add_bytes(&list->copy, entry->value.mv_data, entry->value.mv_size);
	if (text_check(&list->copy, err) < 0)
		return failure(err);
	if (entry->key.mv_size != entry->prefix.length + sizeof(out->config) + sizeof(uint64_t) ||
	    pyjson_parse(&list->scanner, text_string(&list->copy), err) < 0)
		return fail_damaged(entry->txn, "a verdict");
	memcpy(&out->config, (const char *)entry->key.mv_data + entry->prefix.length,
	       sizeof(out->config));
	out->max_growth = py_number(py_member(list->scanner.nodes, "max_growth"));
	out->verdict = entry->value;
	return 0;
}

static int add_nearby(const struct scan *scan, struct nearby_list *list)
{
	struct nearby_entry entry = { 0 },
			    *last = list->count > 0 ? &list->items[list->count - 1] : NULL;

	if (read_nearby(scan, list, &entry) < 0)
		return failure(scan->txn->err);
	if (last && digest_equal(&last->config, &entry.config)) {
		if (growth_outranks(entry.max_growth, last->max_growth))
			*last = entry;
		return 0;
	}
	if (!array_reserve(&list->items, &list->capacity, list->count, sizeof(entry)))
		return fail_memory(scan->txn->err);
	list->items[list->count++] = entry;
	return 0;
}

int nearby_list_read(struct txn *txn, struct scope scope, const struct digest *domain,
		     struct nearby_list *out)
{
	struct key prefix = nearby_prefix(scope, domain);
	autoscan scan = { 0 };
	int more;

	out->count = 0;
	if (!store_has_table(txn->store, TABLE_VERDICTS))
		return 0;
	if (scan_start(&scan, txn, TABLE_VERDICTS, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		int counts = verdict_counts(&scan, false);

		if (counts < 0 || (counts && add_nearby(&scan, out) < 0))
			return failure(txn->err);
	}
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
	pyjson_free(&list->scanner);
	text_free(&list->copy);
}

static int identify(const struct workload *workload, const struct config *config,
		    struct place *place, struct digest *id, struct error *err)
{
	autojson *json = config_to_json(workload, config);

	return place_of_shape(&workload->shape, place, err) < 0 ? failure(err)
								: config_id_of_json(json, id, err);
}

int series_find_nearby(struct txn *txn, const struct series *series, struct nearby_check *check)
{
	const struct task *task = series->workload->task;
	CLEANUP(nearby_list_free) struct nearby_list list = { 0 };
	const struct nearby_entry *entry;
	autojson *verdict = NULL;
	struct place place;
	struct digest id;

	if (identify(series->workload, &check->config, &place, &id, txn->err) < 0 ||
	    nearby_list_read(txn, (struct scope){ &place, &task->source_hash }, &task->domain,
			     &list) < 0)
		return failure(txn->err);
	entry = nearby_list_find(&list, &id);
	if (!entry)
		return 0;
	if (record_parse_json(txn, entry->verdict.mv_data, entry->verdict.mv_size, &verdict) < 0)
		return failure(txn->err);
	check->max_growth = entry->max_growth;
	check->has_fault = json_get_bool(verdict, "fault");
	snprintf(check->reason, sizeof(check->reason), "%s", json_get_string(verdict, "reason"));
	return 1;
}

int series_config_varies(struct txn *txn, const struct series *series, const struct config *config)
{
	struct place place;
	struct digest id;

	if (identify(series->workload, config, &place, &id, txn->err) < 0)
		return failure(txn->err);
	return verdict_find(txn, (struct scope){ &place, &series->workload->task->source_hash },
			    VERDICT_VARIES, &id, AT_SHAPE);
}

/* 1 with the entry as a trial, or 0 if the workload does not allow its config. */
static int read_as_trial(const struct scan *entry, const struct workload *workload,
			 enum verdict_kind kind, struct trial *out)
{
	struct txn *txn = entry->txn;
	autojson *verdict = NULL;
	int status = record_parse_json(txn, entry->value.mv_data, entry->value.mv_size, &verdict);

	*out = (struct trial){ .outcome.varies = true };
	if (status == 0)
		status = workload_read_config(workload, json_object_get(verdict, "config"),
					      &out->config, txn->err);
	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	if (kind == VERDICT_WRONG)
		outcome_fail(&out->outcome, TRIAL_WRONG,
			     "an earlier job found it wrong at this shape");
	return 1;
}

static int each_of_kind(struct txn *txn, const struct workload *workload, enum verdict_kind kind,
			int (*visit)(const struct trial *trial, void *context), void *context)
{
	autoscan scan = { 0 };
	struct place place;
	struct key prefix;
	int more;

	if (place_of_shape(&workload->shape, &place, txn->err) < 0)
		return failure(txn->err);
	prefix = verdicts_prefix((struct scope){ &place, &workload->task->source_hash }, kind);
	if (scan_start(&scan, txn, TABLE_VERDICTS, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		struct trial trial;
		int found =
			distance_to(&place, &scan.key, prefix.length + sizeof(struct digest)) == 1;

		if (found)
			found = verdict_counts(&scan, false);
		if (found > 0)
			found = read_as_trial(&scan, workload, kind, &trial);
		if (found < 0 || (found && visit(&trial, context) < 0))
			return failure(txn->err);
	}
	return more;
}

int series_each_fault(struct txn *txn, const struct series *series,
		      int (*visit)(const struct trial *trial, void *context), void *context)
{
	return each_of_kind(txn, series->workload, VERDICT_VARIES, visit, context) < 0
		       ? failure(txn->err)
		       : each_of_kind(txn, series->workload, VERDICT_WRONG, visit, context);
}

/* A list only grows, so the longest is the latest. */
int tasks_find_dependencies(struct txn *txn, const struct task *task, json_t **out)
{
	const struct key prefix = dependencies_prefix(task->name, &task->source_hash);
	autojson *longest = NULL;
	autoscan scan = { 0 };
	int more;

	*out = NULL;
	if (!store_has_table(txn->store, TABLE_VERDICTS))
		return 0;
	if (scan_start(&scan, txn, TABLE_VERDICTS, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		int counts = verdict_counts(&scan, false);
		autojson *verdict = NULL;
		json_t *list;

		if (counts < 0 ||
		    record_parse_json(txn, scan.value.mv_data, scan.value.mv_size, &verdict) < 0)
			return failure(txn->err);
		list = json_object_get(verdict, "list");
		if (counts && dependencies_count(list) > dependencies_count(longest)) {
			json_decref(longest);
			longest = json_incref(list);
		}
	}
	if (more == 0)
		*out = STEAL(longest);
	return more;
}
