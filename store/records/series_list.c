#include "store/records/series_list.h"

#include "store/db/walk.h"
#include "store/records/index.h"
#include "store/records/privacy.h"
#include "store/records/verdicts.h"
#include "task/target/parse.h"
#include "task/workload/range.h"

/* Counting a series this large is enough for one read. */
#define MANY_TRIALS 1000

struct listing {
	const struct series_filter *filter;
	struct series_list *list;
	json_t *wanted; /* the filter's shape, as strings */
	json_t *dims;	/* all that the task's series have; NULL until there is one */
};

static void listing_free(struct listing *listing)
{
	json_decref(listing->wanted);
	json_decref(listing->dims);
}

static int read_wanted_shape(struct listing *listing, struct error *err)
{
	const struct series_filter *filter = listing->filter;

	if (filter->shape && !filter->task)
		return fail_input(err, "a shape needs a task");
	listing->wanted = json_object();
	if (filter->shape && pairs_read(filter->shape, listing->wanted, err) < 0)
		return fail_at(err, "shape");
	return 0;
}

static bool is_spelt(const json_t *json, const char *word)
{
	struct range_axis own, wanted;
	struct error ignored;
	struct value value;
	autotext text = { 0 };

	if (!json || !value_from_json(json, &value))
		return false;
	if (value.kind == VALUE_STRING ? streq(value.string, word)
				       : value_equal(value, value_from_word(word)))
		return true;
	/* Either may be a range. */
	text_add_value(&text, value);
	return axis_parse(text_string(&text), &own, &ignored) == 0 &&
	       axis_parse(word, &wanted, &ignored) == 0 && axes_meet(&own, &wanted);
}

bool shape_has_wanted(const json_t *shape, json_t *wanted)
{
	const char *name;
	json_t *word;

	json_object_foreach(wanted, name, word)
		if (!is_spelt(json_object_get(shape, name), json_string_value(word)))
			return false;
	return true;
}

static int has_wanted_shape(struct listing *listing, struct txn *txn,
			    const struct series_view *series)
{
	autojson *shape = NULL;

	if (!listing->dims)
		listing->dims = json_object();
	if (json_object_size(listing->wanted) == 0 || !*series->backend)
		return json_object_size(listing->wanted) == 0;
	if (record_parse_json(txn, series->shape, strlen(series->shape), &shape) < 0)
		return failure(txn->err);
	json_object_update_missing(listing->dims, shape);
	return shape_has_wanted(shape, listing->wanted);
}

bool series_filter_has_target(const struct series_filter *filter, const struct target *target)
{
	const char *recording = target_attribute(target, "recording"), *wanted;

	if (!filter->target)
		return true;
	wanted = target_attribute(filter->target, "recording");
	if (wanted && !streq(wanted, recording ? recording : "none"))
		return false;
	return first_level_includes(filter->target, target);
}

/* Where a trial is: in TABLE_TRIALS, or for a series that has none there, in TABLE_RANKS. */
struct trial_key {
	uint8_t bytes[TRIAL_KEY_BYTES];
	size_t length;
	uint64_t number; /* with which both kinds of key end */
};

static struct key trials_prefix(const struct listed_series *series, enum table table)
{
	return table == TABLE_RANKS ? ranks_prefix(&series->id, TIER_TRIAL)
				    : key_of_digest(&series->id);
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

static int count_trials(struct txn *txn, enum table table, struct listed_series *series)
{
	struct key prefix = trials_prefix(series, table);
	struct trial_key key = { 0 };
	autoscan scan = scan_of(txn, table, &prefix);
	int more;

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

struct kept_target {
	struct digest id;
	struct target *target;
};

void series_list_free(struct series_list *list)
{
	for (size_t i = 0; i < list->targets.count; i++)
		target_free(((struct kept_target *)list->targets.items)[i].target);
	hash_table_free(&list->targets);
	free(list->items);
}

/* Replaces *@target with a copy that outlasts the transaction. */
static int keep_target(struct series_list *list, const struct target **target, struct error *err)
{
	const struct digest id = digest_of((*target)->text, strlen((*target)->text));
	struct kept_target *kept = hash_table_add(&list->targets, &id);

	if (!kept->target && target_parse((*target)->text, &kept->target, err) < 0)
		return failure(err);
	*target = kept->target;
	return 0;
}

static int consider(const struct scan *entry, void *context)
{
	struct listing *listing = context;
	struct series_list *list = listing->list;
	struct txn *txn = entry->txn;
	struct series_view series;
	struct listed_series item;
	int wanted = series_view_decode(entry, listing->filter->task, &series);

	if (wanted > 0 && streq(series.task, UNTIMED_TASK))
		return 0;
	if (wanted > 0)
		wanted = has_wanted_shape(listing, txn, &series);
	if (wanted <= 0 || !series_filter_has_target(listing->filter, series.target))
		return MIN(wanted, 0);
	item = (struct listed_series){ series.id, series.target,	  !*series.backend, 0,
				       0,	  listing->filter->viewer };
	if (!item.is_autotvm && (count_trials(txn, TABLE_TRIALS, &item) < 0 ||
				 (item.trials == 0 && count_trials(txn, TABLE_RANKS, &item) < 0)))
		return failure(txn->err);
	if (!item.is_autotvm && item.trials == 0)
		return 0;
	if (keep_target(list, &item.target, txn->err) < 0)
		return failure(txn->err);
	array_grow(&list->items, &list->capacity, list->count, sizeof(item));
	list->items[list->count++] = item;
	return item.trials >= MANY_TRIALS;
}

static int explain_empty(const struct listing *listing, struct error *why)
{
	const struct series_filter *filter = listing->filter;
	const char *name;
	json_t *word;

	if (!filter->task)
		return filter->target ? fail(why, ERR_NO_ANSWER, "there are no trials for %s",
					     filter->target->text)
				      : 0;
	if (!listing->dims)
		return fail(why, ERR_NO_ANSWER, "there are no trials of a task '%s'", filter->task);
	json_object_foreach(listing->wanted, name, word)
		if (!json_object_get(listing->dims, name))
			return fail_input(why, "shape: %s has no dimension '%s'", filter->task,
					  name);
	return fail(why, ERR_NO_ANSWER, "%s has no trials%s%s%s%s", filter->task,
		    filter->shape ? " at " : "", filter->shape ? filter->shape : "",
		    filter->target ? " for " : "", filter->target ? filter->target->text : "");
}

int series_list_read(struct store *store, const struct series_filter *filter,
		     const struct cancel_token *cancel, struct series_list *out, struct error *err)
{
	CLEANUP(listing_free) struct listing listing = { .filter = filter, .list = out };
	struct key prefix = filter->task ? names_prefix(filter->task) : key_of("", 0);

	out->targets = HASH_TABLE(struct digest, struct kept_target);
	if (read_wanted_shape(&listing, err) < 0 ||
	    walk_table(store, &(struct walk){ TABLE_NAMES, &prefix, consider, &listing }, cancel,
		       err) < 0)
		return failure(err);
	if (out->count == 0)
		explain_empty(&listing, &out->why_empty);
	return 0;
}

/* 1 if @trial is a success of a config that another trial found wrong, or else 0. */
static int is_overruled(struct txn *txn, const struct series_info *info,
			const struct stored_trial *trial)
{
	const struct machine *machine;
	struct scope scope;
	struct digest id;
	int found;

	if (trial->outcome.status != TRIAL_OK)
		return 0;
	if (machine_get(txn, &info->setup, &machine) < 0)
		return failure(txn->err);
	scope = (struct scope){ &info->shape_key, &machine->setup.source };
	found = verdicts_have_faults(txn, scope);
	if (found <= 0)
		return found;
	return config_id_of_json(trial->config, &id, txn->err) < 0
		       ? failure(txn->err)
		       : verdict_find(txn, scope, VERDICT_WRONG, &id, AT_SHAPE);
}

static int drop_overruled_places(struct txn *txn, const struct digest *series,
				 struct playoff *playoff)
{
	struct series_info info;

	if (series_get(txn, series, &info) < 0)
		return failure(txn->err);
	for (size_t i = playoff->count; i-- > 0;) {
		struct stored_trial *trial = &playoff->places[i];
		int found = is_overruled(txn, &info, trial);

		if (found < 0)
			return found;
		if (found) {
			stored_trial_free(trial);
			memmove(trial, trial + 1, (--playoff->count - i) * sizeof(*trial));
		}
	}
	return 0;
}

int listed_series_describe(struct store *store, const struct listed_series *series, json_t **out,
			   struct playoff *playoff, struct error *err)
{
	struct series_view view;
	autotxn txn = { 0 };
	int found;

	if (store_read(store, &txn, err) < 0)
		return failure(err);
	found = series_view_get(&txn, &series->id, &view);
	if (found <= 0)
		return found;
	if (playoff_get(&txn, &series->id, playoff) < 0 ||
	    drop_overruled_places(&txn, &series->id, playoff) < 0)
		return failure(err);
	*out = series_view_to_json(&view);
	return 1;
}

struct trial_list {
	const struct listed_series *series;
	enum table table;
	struct trial_key *keys;
	size_t count, capacity;
	trial_visitor *visit;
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
	array_grow(&list->keys, &list->capacity, list->count, sizeof(key));
	list->count += !repeats;
	list->keys[list->count - 1] = key;
	return 0;
}

static int by_number(const void *first, const void *second)
{
	const struct trial_key *a = first, *b = second;

	return (a->number > b->number) - (a->number < b->number);
}

/* Or a report would call it the best, and whoever imports an export would serve it. */
static int apply_verdict(struct txn *txn, const struct series_info *info,
			 struct stored_trial *trial)
{
	bool is_reported = trial->outcome.reported;
	int found = is_overruled(txn, info, trial);

	if (found <= 0)
		return found;
	outcome_fail(&trial->outcome, TRIAL_WRONG, "another trial found it wrong at this shape");
	trial->outcome.reported = is_reported;
	trial->score = trial->speedup = 0;
	return 0;
}

static int visit_trial(struct txn *txn, const struct trial_list *list, const struct trial_key *at)
{
	struct key key = key_of(at->bytes, at->length);
	struct scan entry = { .txn = txn, .key = { key.length, key.bytes } };
	uint32_t viewer = list->series->viewer;
	autostored_trial trial = { 0 };
	struct series_info info;
	int found = series_find(txn, &list->series->id, &info);

	if (found > 0)
		found = table_get(txn, list->table, &key, &entry.value);
	if (found <= 0)
		return found;
	if ((list->table == TABLE_RANKS ? trial_decode_rank(&entry, &trial)
					: trial_decode(txn, &entry.value, &trial)) < 0 ||
	    apply_verdict(txn, &info, &trial) < 0)
		return failure(txn->err);
	/* An import was published by whoever made it. */
	if (viewer != ADMIN_VIEWER && info.batch == NO_BATCH &&
	    privacy_filter_outcome(txn, trial.job, &trial.outcome, viewer) < 0)
		return failure(txn->err);
	return list->visit(&trial, list->context);
}

int listed_series_each_trial(struct store *store, const struct listed_series *series,
			     const struct cancel_token *cancel, trial_visitor *visit, void *context,
			     struct error *err)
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
