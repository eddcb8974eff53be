/* Writes down what a lookup saw, and finds the records that just miss. */
#include "store/lookup/state.h"

#define MAX_NOTES 50
#define MAX_SKIPS_NOTED 5
#define MAX_SERIES_SEEN 50000
#define MAX_NEAR 5
#define MAX_DIFFERENCES 3

static const char *const preference_names[PREFERENCE_COUNT] = {
	[BY_STALENESS] = "another is less stale",
	[BY_VERSION] = "another has a nearer compiler or driver",
	[BY_CACHE] = "another was timed cold",
	[BY_KIND] = "another is of the target's own kind",
	[BY_ORIGIN] = "another was measured or imported here",
	[BY_PACKAGE] = "another is in the package that the target selects",
	[BY_ATTRIBUTES] = "another is from a more similar machine",
};

int note_level(struct search *search, json_t *trace)
{
	json_t *level = json_pack("{s:s, s:o, s:[]}", "match", match_name(search->level->match),
				  "name", json_text(search->level->name), "records");

	search->notes = json_object_get(level, "records");
	return json_push(trace, level, search->txn->err);
}

/* Stored JSON as a value, or as a string if jansson cannot hold it. */
static json_t *embedded(const char *text)
{
	json_t *json = *text ? json_parse_leniently(text, strlen(text)) : json_null();

	return json ? json : json_text(text);
}

static json_t *rank_to_json(const struct rank *rank)
{
	autofree char *timing = format_string("{%s}", rank->timing);
	autojson *json = timing ? json_loads(timing, 0, NULL) : NULL;

	return json_object_set_new(json, "config", embedded(rank->config)) < 0 ? NULL : STEAL(json);
}

bool wants_skipped_rank(const struct search *search)
{
	return search->notes && json_array_size(search->notes) < MAX_NOTES &&
	       json_array_size(search->skipped) < MAX_SKIPS_NOTED;
}

int note_skipped_rank(struct search *search, const struct rank *rank, const char *reason)
{
	autojson *json = NULL;

	if (!wants_skipped_rank(search))
		return 0;
	if (!search->skipped)
		search->skipped = json_array();
	json = rank_to_json(rank);
	if (json_put(json, "reason", json_text(reason), search->txn->err) < 0)
		return failure(search->txn->err);
	return json_push(search->skipped, STEAL(json), search->txn->err);
}

static int add_difference(json_t *list, const char *field, const char *asked, const char *stored,
			  struct error *err)
{
	if (!asked || streq(asked, stored))
		return 0;
	return json_push(list,
			 json_pack("{s:o, s:o, s:o}", "field", json_text(field), "asked",
				   json_text(asked), "stored", json_text(stored)),
			 err);
}

static int add_shape_differences(json_t *list, const struct shape *shape, const char *stored_text,
				 struct error *err)
{
	autojson *stored = embedded(stored_text);

	for (size_t i = 0; i < shape->task->dim_count; i++) {
		const char *name = shape->task->dims[i].name;
		struct value value = value_string("none");
		autotext ours = { 0 };
		autotext theirs = { 0 };

		value_from_json(json_object_get(stored, name), &value);
		text_add_value(&ours, shape->values[i]);
		text_add_value(&theirs, value);
		if (add_difference(list, name, text_string(&ours), text_string(&theirs), err) < 0)
			return failure(err);
	}
	return 0;
}

static void add_item_text(struct text *text, const struct py_node *item)
{
	text_add_bytes(text, item ? item->text : "none", item ? item->length : strlen("none"));
}

static int add_workload_differences(json_t *list, const char *asked_text, const char *stored_text,
				    struct error *err)
{
	autopyjson asked = { 0 };
	autopyjson stored = { 0 };

	if (pyjson_parse(&asked, asked_text, err) < 0 ||
	    pyjson_parse(&stored, stored_text, err) < 0)
		return failure(err);
	for (size_t i = 1; i < MAX(asked.nodes->count, stored.nodes->count); i++) {
		autotext field = { 0 };
		autotext ours = { 0 };
		autotext theirs = { 0 };

		text_printf(&field, "argument %zu", i);
		add_item_text(&ours, py_item(asked.nodes, i));
		add_item_text(&theirs, py_item(stored.nodes, i));
		if (add_difference(list, text_string(&field), text_string(&ours),
				   text_string(&theirs), err) < 0)
			return failure(err);
	}
	return 0;
}

/* Every field in which a record is not what was asked for. NULL on an error. */
static json_t *differences_of(const struct query *query, const struct machine *machine,
			      const char *shape, struct error *err)
{
	const struct setup *setup = &machine->setup;
	const struct target *asked = query->target, *stored = machine->target;
	autojson *list = json_array();

	if (query->tvm ? *shape && add_workload_differences(list, query->tvm->text.data, shape,
							    err) < 0
		       : add_shape_differences(list, query->shape, shape, err) < 0 ||
				 add_difference(list, "source",
						digest_hex(&query->shape->task->source_hash).string,
						digest_hex(&setup->source).string, err) < 0 ||
				 add_difference(list, "cache",
						query->cache == CACHE_ANY
							? NULL
							: cache_mode_name(query->cache),
						cache_mode_name(setup->cache), err) < 0)
		return NULL;
	if (add_difference(list, "compiler", *setup->compiler ? query->compiler : NULL,
			   setup->compiler, err) < 0 ||
	    add_difference(list, "driver", *setup->driver ? query->driver : NULL, setup->driver,
			   err) < 0 ||
	    add_difference(list, "kind", asked->kind, stored->kind, err) < 0 ||
	    add_difference(list, "architecture", stored->architecture ? asked->architecture : NULL,
			   stored->architecture, err) < 0 ||
	    add_difference(list, "model", streq(asked->model, UNKNOWN_MODEL) ? NULL : asked->model,
			   stored->model, err) < 0)
		return NULL;
	return STEAL(list);
}

static json_t *record_to_json(const struct machine *machine, const struct batch *batch,
			      const char *shape, json_t *differences)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:O}", "target", json_text(machine->setup.target),
			 "package", batch->is_package ? json_text(batch->name) : json_null(),
			 "method", json_text(machine->setup.method), "shape", embedded(shape),
			 "differences", differences);
}

int note_candidate(struct search *search, const struct candidate *candidate, const char *verdict)
{
	autojson *skipped = STEAL(search->skipped);
	struct error *err = search->txn->err;
	autojson *differences = NULL;
	autojson *note = NULL;

	if (!search->notes || json_array_size(search->notes) == MAX_NOTES)
		return 0;
	differences = differences_of(search->query, candidate->machine, candidate->shape, err);
	if (!differences)
		return failure(err);
	note = record_to_json(candidate->machine, &candidate->batch, candidate->shape, differences);
	if (json_put(note, "verdict", json_string(verdict), err) < 0 ||
	    json_put(note, "skipped", skipped ? STEAL(skipped) : json_array(), err) < 0 ||
	    (candidate->rank.config &&
	     json_put(note, "best", rank_to_json(&candidate->rank), err) < 0))
		return failure(err);
	return json_push(search->notes, STEAL(note), err);
}

int note_outranked(struct search *search, const struct candidate *loser,
		   const struct candidate *winner)
{
	size_t decisive = 0;

	while (decisive + 1 < PREFERENCE_COUNT &&
	       loser->preferences[decisive] == winner->preferences[decisive])
		decisive++;
	return note_candidate(search, loser, preference_names[decisive]);
}

/* Keeps the few with the fewest differences, in that order. */
static int keep_if_near(json_t *near, json_t *record, struct error *err)
{
	size_t count = json_array_size(json_object_get(record, "differences")),
	       at = json_array_size(near);

	while (at > 0 && json_array_size(json_object_get(json_array_get(near, at - 1),
							 "differences")) > count)
		at--;
	if (json_array_insert(near, at, record) < 0)
		return fail_memory(err);
	json_array_remove(near, MAX_NEAR);
	return 0;
}

static int consider_near(struct txn *txn, const struct query *query, const struct series_info *info,
			 json_t *near)
{
	const struct machine *machine;
	autojson *differences = NULL;
	autojson *record = NULL;
	struct batch batch;
	struct place own = { 0 };

	if (machine_get(txn, &info->setup, &machine) < 0 ||
	    batch_get(txn, info->batch, &batch) < 0 ||
	    (query->shape && place_of_shape(query->shape, &own, txn->err) < 0))
		return failure(txn->err);
	if (!batch.is_live || !streq(info->backend, query->tvm ? "" : query->shape->task->backend))
		return 0;
	differences = differences_of(query, machine, info->shape, txn->err);
	if (!differences)
		return failure(txn->err);
	if (json_array_size(differences) == 0 && query->shape &&
	    !digest_equal(&own.family, &info->place.family) &&
	    add_difference(differences, "arguments or sizes", "the present ones", "others",
			   txn->err) < 0)
		return failure(txn->err);
	if (json_array_size(differences) == 0 || json_array_size(differences) > MAX_DIFFERENCES)
		return 0;
	record = record_to_json(machine, &batch, info->shape, differences);
	return keep_if_near(near, record, txn->err);
}

static int find_near(struct txn *txn, const struct query *query, json_t *near)
{
	const char *task = query->tvm ? query->tvm->task.data : query->shape->task->name;
	struct key prefix = names_prefix(task);
	autoscan scan = { 0 };
	int more = 0;

	if (scan_start(&scan, txn, TABLE_NAMES, &prefix) < 0)
		return failure(txn->err);
	for (size_t seen = 0; seen < MAX_SERIES_SEEN && (more = scan_next(&scan)) > 0; seen++) {
		struct series_info info;
		struct digest id;

		if (scan.key.mv_size != prefix.length + sizeof(id))
			return fail_damaged(txn, "a task's list of series");
		memcpy(&id, (const char *)scan.key.mv_data + prefix.length, sizeof(id));
		if (series_get(txn, &id, &info) < 0 ||
		    (streq(info.task, task) && consider_near(txn, query, &info, near) < 0))
			return failure(txn->err);
	}
	return MIN(more, 0);
}

int lookup_explain(struct txn *txn, const struct query *query, json_t **out)
{
	CLEANUP(search_free) struct search search = { .txn = txn, .query = query };
	autojson *trace = json_array();
	autojson *near = json_array();
	const struct candidate *winner;
	struct level levels[MAX_LEVELS];

	if (!trace)
		return fail_memory(txn->err);
	if (search_run(&search, levels, trace, &winner) < 0 ||
	    ((!winner || winner->distance != 1) && find_near(txn, query, near) < 0))
		return failure(txn->err);
	return json_give(out,
			 json_pack("{s:o, s:O, s:O}", "target", json_text(query->target->text),
				   "levels", trace, "near", near),
			 txn->err);
}
