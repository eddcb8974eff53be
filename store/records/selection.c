#include "store/records/selection.h"

#include <search.h>

#include "store/db/walk.h"
#include "store/records/privacy.h"
#include "store/records/setups.h"
#include "store/records/survey_entry.h"
#include "store/records/verdicts.h"

/* Counting a series this large is enough for one read. */
#define MANY_TRIALS 1000

struct listing {
	const struct selection *selection;
	struct selected_list *list;
	json_t *wanted; /* the selection's shape, as strings */
	json_t *dims;	/* all that the task's series have; NULL until there is one */
};

static void listing_free(struct listing *listing)
{
	json_decref(listing->wanted);
	json_decref(listing->dims);
}

static int read_wanted_shape(struct listing *listing, struct error *err)
{
	const struct selection *selection = listing->selection;

	if (selection->shape && !selection->task)
		return fail_input(err, "a shape needs a task");
	if (json_give(&listing->wanted, json_object(), err) < 0)
		return failure(err);
	if (selection->shape && pairs_read(selection->shape, listing->wanted, err) < 0)
		return fail_at(err, "shape");
	return 0;
}

static bool is_spelt(const json_t *json, const char *word)
{
	struct value value;

	if (json_is_string(json))
		return streq(json_string_value(json), word);
	return json && value_from_json(json, &value) && value_equal(value, value_from_word(word));
}

static int has_wanted_shape(struct listing *listing, struct txn *txn, const struct surveyed *series)
{
	autojson *shape = NULL;
	const char *name;
	json_t *word;

	if (!listing->dims && json_give(&listing->dims, json_object(), txn->err) < 0)
		return failure(txn->err);
	if (json_object_size(listing->wanted) == 0 || !*series->backend)
		return json_object_size(listing->wanted) == 0;
	if (record_parse_json(txn, series->shape, strlen(series->shape), &shape) < 0)
		return failure(txn->err);
	if (json_object_update_missing(listing->dims, shape) < 0)
		return fail_memory(txn->err);
	json_object_foreach(listing->wanted, name, word)
		if (!is_spelt(json_object_get(shape, name), json_string_value(word)))
			return 0;
	return 1;
}

bool selection_has_target(const struct selection *selection, const struct target *target)
{
	const char *recording = target_attribute(target, "recording"), *wanted;
	struct level levels[MAX_LEVELS];

	if (!selection->target)
		return true;
	wanted = target_attribute(selection->target, "recording");
	if (wanted && !streq(wanted, recording ? recording : "none"))
		return false;
	levels_of(selection->target, levels);
	return level_includes(&levels[0], target);
}

/* Where a trial is: in TABLE_TRIALS, or for a series that has none there, in TABLE_RANKS. */
struct trial_key {
	uint8_t bytes[2 * sizeof(struct digest) + sizeof(uint64_t)];
	size_t length;
	uint64_t number; /* with which both kinds of key end */
};

static struct key trials_prefix(const struct selected *series, enum table table)
{
	struct key prefix = key_of(&series->id, sizeof(series->id));

	if (table == TABLE_RANKS)
		key_add(&prefix, &(uint8_t){ TIER_TRIAL }, 1);
	return prefix;
}

/* Returns 1 if @key held an earlier trial of the same config, as those lie side by side. */
static int read_trial_key(const struct scan *entry, struct trial_key *key)
{
	size_t length = entry->key.mv_size;
	bool repeats;

	if (length > sizeof(key->bytes) || length < sizeof(uint64_t))
		return fail_damaged(entry->txn, "a trial's key");
	repeats = length == sizeof(key->bytes) && key->length == length &&
		  memcmp(key->bytes, entry->key.mv_data, length - sizeof(uint64_t)) == 0;
	memcpy(key->bytes, entry->key.mv_data, length);
	key->length = length;
	key->number = key_number_at(&entry->key, length - sizeof(uint64_t));
	return repeats;
}

static int count_trials(struct txn *txn, enum table table, struct selected *series)
{
	struct key prefix = trials_prefix(series, table);
	struct trial_key key = { 0 };
	autoscan scan = { 0 };
	int more;

	if (scan_start(&scan, txn, table, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		int repeats = read_trial_key(&scan, &key);

		if (repeats < 0)
			return repeats;
		series->trials += !repeats;
		if (table == TABLE_TRIALS)
			series->latest = MAX(series->latest, key.number);
	}
	return more;
}

static void free_target(void *target)
{
	target_free(target);
}

void selected_list_free(struct selected_list *list)
{
	tdestroy(list->targets, free_target);
	free(list->items);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(((const struct target *)a)->text, ((const struct target *)b)->text);
}

/* Replaces *@target with a copy that outlasts the transaction. */
static int keep_target(struct selected_list *list, const struct target **target, struct error *err)
{
	struct target **kept = tfind(*target, &list->targets, by_text);
	autotarget *copy = NULL;

	if (!kept && target_parse((*target)->text, &copy, err) < 0)
		return failure(err);
	if (!kept && !(kept = tsearch(copy, &list->targets, by_text)))
		return fail_memory(err);
	*target = *kept == copy ? STEAL(copy) : *kept;
	return 0;
}

static int consider(const struct scan *entry, void *context)
{
	struct listing *listing = context;
	struct selected_list *list = listing->list;
	struct txn *txn = entry->txn;
	struct surveyed series;
	struct selected item;
	int wanted = survey_name_entry(entry, listing->selection->task, &series);

	if (wanted > 0)
		wanted = has_wanted_shape(listing, txn, &series);
	if (wanted <= 0 || !selection_has_target(listing->selection, series.target))
		return MIN(wanted, 0);
	item = (struct selected){
		series.id, series.target, !*series.backend, 0, 0, listing->selection->viewer
	};
	if (!item.is_autotvm && (count_trials(txn, TABLE_TRIALS, &item) < 0 ||
				 (item.trials == 0 && count_trials(txn, TABLE_RANKS, &item) < 0)))
		return failure(txn->err);
	if (!item.is_autotvm && item.trials == 0)
		return 0;
	if (keep_target(list, &item.target, txn->err) < 0)
		return failure(txn->err);
	if (!array_reserve(&list->items, &list->capacity, list->count, sizeof(item)))
		return fail_memory(txn->err);
	list->items[list->count++] = item;
	return item.trials >= MANY_TRIALS;
}

static int explain_empty(const struct listing *listing, struct error *why)
{
	const struct selection *selection = listing->selection;
	const char *name;
	json_t *word;

	if (!selection->task)
		return selection->target ? fail(why, ERR_NO_ANSWER, "there are no trials for %s",
						selection->target->text)
					 : 0;
	if (!listing->dims)
		return fail(why, ERR_NO_ANSWER, "there are no trials of a task '%s'",
			    selection->task);
	json_object_foreach(listing->wanted, name, word)
		if (!json_object_get(listing->dims, name))
			return fail_input(why, "shape: %s has no dimension '%s'", selection->task,
					  name);
	return fail(why, ERR_NO_ANSWER, "%s has no trials%s%s%s%s", selection->task,
		    selection->shape ? " at " : "", selection->shape ? selection->shape : "",
		    selection->target ? " for " : "",
		    selection->target ? selection->target->text : "");
}

int selection_list(struct store *store, const struct selection *selection,
		   const struct cancel_token *cancel, struct selected_list *out, struct error *err)
{
	CLEANUP(listing_free) struct listing listing = { .selection = selection, .list = out };
	struct key prefix = selection->task ? names_prefix(selection->task) : key_of("", 0);

	if (read_wanted_shape(&listing, err) < 0 ||
	    walk_table(store, &(struct walk){ TABLE_NAMES, &prefix, consider, &listing }, cancel,
		       err) < 0)
		return failure(err);
	if (out->count == 0)
		explain_empty(&listing, &out->why_empty);
	return 0;
}

static const char *origin_of(const struct surveyed *series)
{
	if (series->is_imported)
		return series->package ? "package" : "imported";
	return streq(series->backend, EXTERNAL_BACKEND) ? "reported" : "measured";
}

int surveyed_to_json(const struct surveyed *series, json_t **out, struct error *err)
{
	const struct setup *setup = series->setup;
	json_t *shape = *series->backend
				? json_parse_leniently(series->shape, strlen(series->shape))
				: json_text(series->shape);

	return json_give(out,
			 json_pack("{s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:s, s:s*}", "task",
				   json_text(series->task), "backend",
				   *series->backend ? series->backend : "autotvm", "shape", shape,
				   "target", json_text(setup->target), "compiler",
				   json_text(setup->compiler), "driver", json_text(setup->driver),
				   "method", json_text(setup->method), "origin", origin_of(series),
				   "package", series->package),
			 err);
}

/* 1 if @trial is a success of a config that another trial found wrong, or else 0. */
static int is_overruled(struct txn *txn, const struct digest *series, const json_t *trial)
{
	const struct key key = key_of(series, sizeof(*series));
	const struct machine *machine;
	struct series_info info;
	struct scope scope;
	struct digest id;
	int found = table_has(txn, TABLE_SERIES, &key);

	if (found <= 0 || !streq(json_get_string(trial, "status"), trial_status_name(TRIAL_OK)))
		return MIN(found, 0);
	if (series_get(txn, series, &info) < 0 || machine_get(txn, &info.setup, &machine) < 0)
		return failure(txn->err);
	scope = (struct scope){ &info.place, &machine->setup.source };
	found = verdicts_have_faults(txn, scope);
	if (found <= 0)
		return found;
	return config_id_of_json(json_object_get(trial, "config"), &id, txn->err) < 0
		       ? failure(txn->err)
		       : verdict_find(txn, scope, VERDICT_WRONG, &id, AT_SHAPE);
}

/* Or a report would crown it, and whoever imports an export would serve it. */
static int heed_verdict(struct txn *txn, const struct digest *series, json_t *trial)
{
	static const char *const results[] = { "figure", "ratio", "spread", "samples",
					       "rounds", "score", "speedup" };
	int found = is_overruled(txn, series, trial);
	struct outcome outcome;

	if (found <= 0)
		return found;
	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		json_object_del(trial, results[i]);
	outcome_fail(&outcome, TRIAL_WRONG, "another trial found it wrong at this shape");
	return json_object_update_new(trial, outcome_to_json(&outcome)) < 0 ? fail_memory(txn->err)
									    : 0;
}

static int list_places(struct txn *txn, const struct digest *series, json_t *places)
{
	if (survey_playoff(txn, series, places) < 0)
		return failure(txn->err);
	for (size_t i = json_array_size(places); i-- > 0;) {
		int found = is_overruled(txn, series, json_array_get(places, i));

		if (found < 0)
			return found;
		if (found)
			json_array_remove(places, i);
	}
	return 0;
}

int selected_describe(struct store *store, const struct selected *series, json_t **out,
		      json_t *places, struct error *err)
{
	struct surveyed surveyed;
	autotxn txn = { 0 };
	int found;

	if (store_read(store, &txn, err) < 0)
		return failure(err);
	found = survey_get(&txn, &series->id, &surveyed);
	if (found > 0 && ((places && list_places(&txn, &series->id, places) < 0) ||
			  surveyed_to_json(&surveyed, out, err) < 0))
		return failure(err);
	return found;
}

struct trial_list {
	const struct selected *series;
	enum table table;
	struct trial_key *keys;
	size_t count, capacity;
	int (*visit)(json_t *trial, void *context);
	void *context;
};

static void trial_list_free(struct trial_list *list)
{
	free(list->keys);
}

static int list_trial(const struct scan *entry, void *context)
{
	struct trial_list *list = context;
	struct trial_key key =
		list->count > 0 ? list->keys[list->count - 1] : (struct trial_key){ 0 };
	int repeats = read_trial_key(entry, &key);

	if (repeats < 0)
		return repeats;
	if (!array_reserve(&list->keys, &list->capacity, list->count, sizeof(key)))
		return fail_memory(entry->txn->err);
	list->count += !repeats;
	list->keys[list->count - 1] = key;
	return 0;
}

static int by_number(const void *first, const void *second)
{
	const struct trial_key *a = first, *b = second;

	return (a->number > b->number) - (a->number < b->number);
}

static int visit_trial(struct txn *txn, const struct trial_list *list, const struct trial_key *at)
{
	struct key key = key_of(at->bytes, at->length);
	struct scan entry = { .txn = txn, .key = { key.length, key.bytes } };
	autojson *trial = NULL;
	int found = table_get(txn, list->table, &key, &entry.value);

	if (found > 0 && list->table == TABLE_RANKS)
		found = survey_rank_entry(&entry, TIER_TRIAL, &trial);
	else if (found > 0 &&
		 (record_parse_json(txn, entry.value.mv_data, entry.value.mv_size, &trial) < 0 ||
		  json_put(trial, "number", json_integer((json_int_t)at->number), txn->err) < 0))
		return failure(txn->err);
	if (found <= 0)
		return found;
	if (heed_verdict(txn, &list->series->id, trial) < 0)
		return failure(txn->err);
	return privacy_filter_trial(txn, &list->series->id, trial, list->series->viewer) < 0
		       ? failure(txn->err)
		       : list->visit(trial, list->context);
}

int selected_trials(struct store *store, const struct selected *series,
		    const struct cancel_token *cancel, int (*visit)(json_t *trial, void *context),
		    void *context, struct error *err)
{
	CLEANUP(trial_list_free)
	struct trial_list list = { .series = series,
				   .table = series->latest ? TABLE_TRIALS : TABLE_RANKS,
				   .visit = visit,
				   .context = context };
	struct key prefix = trials_prefix(series, list.table);

	if (walk_table(store, &(struct walk){ list.table, &prefix, list_trial, &list }, cancel,
		       err) < 0)
		return failure(err);
	if (list.count > 0)
		qsort(list.keys, list.count, sizeof(*list.keys), by_number);
	for (size_t start = 0; start < list.count; start += ENTRIES_PER_READ) {
		autotxn txn = { 0 };

		if (cancel_check(cancel, err) < 0 || store_read(store, &txn, err) < 0)
			return failure(err);
		for (size_t i = start; i < MIN(start + ENTRIES_PER_READ, list.count); i++)
			if (visit_trial(&txn, &list, &list.keys[i]) < 0)
				return failure(err);
	}
	return 0;
}
