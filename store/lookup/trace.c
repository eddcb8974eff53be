#include "store/lookup/trace.h"

#include "base/memory.h"

static const char *const preference_names[PREFERENCE_COUNT] = {
	[BY_STALENESS] = "another is less stale",
	[BY_VERSION] = "another has a nearer compiler or driver",
	[BY_CACHE] = "another was timed cold",
	[BY_KIND] = "another is of the target's own kind",
	[BY_ORIGIN] = "another was measured or imported here",
	[BY_PACKAGE] = "another is in the package that the target selects",
	[BY_ATTRIBUTES] = "another is from a more similar machine",
};

/* Stored JSON as a value, or as a string if jansson cannot hold it. */
static json_t *embedded(const char *text)
{
	json_t *json = *text ? json_parse_leniently(text, strlen(text)) : json_null();

	return json ? json : json_text(text);
}

static struct explained_config describe_rank(const struct lookup *lookup, const struct rank *rank,
					     const char *reason)
{
	autojson *timing = printed_timing_to_json(rank->timing);

	return (struct explained_config){ explanation_hold(lookup->trace, embedded(rank->config)),
					  timing_from_json(timing),
					  explanation_keep(lookup->trace, reason) };
}

void add_difference(const struct lookup *lookup, struct explained_record *record, const char *field,
		    const char *asked, const char *stored)
{
	struct explanation *trace = lookup->trace;

	if (asked && !streq(asked, stored) && record->difference_count < MAX_DIFFERENCES_EXPLAINED)
		record->differences[record->difference_count++] =
			(struct difference){ explanation_keep(trace, field),
					     explanation_keep(trace, asked),
					     explanation_keep(trace, stored) };
}

static void add_task_differences(const struct lookup *lookup, struct explained_record *record,
				 const struct setup *setup, const char *stored_shape)
{
	const struct query *query = lookup->query;
	const struct task *task = query->shape->task;
	autojson *stored = embedded(stored_shape);
	autojson *asked = query->range ? range_to_json(query->range, query->shape) : NULL;

	for (size_t i = 0; i < task->dim_count; i++) {
		struct value value = task_hides_dim(task, i, task->dims[i].preset)
					     ? task->dims[i].preset
					     : value_string("none");
		struct value own = query->shape->values[i];
		autotext ours = { 0 };
		autotext theirs = { 0 };

		value_from_json(json_object_get(stored, task->dims[i].name), &value);
		value_from_json(json_object_get(asked, task->dims[i].name), &own);
		text_add_value(&ours, own);
		text_add_value(&theirs, value);
		add_difference(lookup, record, task->dims[i].name, text_string(&ours),
			       text_string(&theirs));
	}
	add_difference(lookup, record, "source", digest_hex(&task->source_hash).string,
		       digest_hex(&setup->source).string);
	if (query->cache != CACHE_ANY)
		add_difference(lookup, record, "cache", cache_mode_name(query->cache),
			       cache_mode_name(setup->cache));
}

static char *item_text(const struct py_node *item)
{
	return item ? xstrndup(item->text, item->length) : xstrdup("none");
}

static int add_workload_differences(const struct lookup *lookup, struct explained_record *record,
				    const char *stored_text)
{
	struct error *err = lookup->txn->err;
	autopyjson asked = { 0 };
	autopyjson stored = { 0 };

	if (pyjson_parse(&asked, lookup->query->tvm->text.data, err) < 0 ||
	    pyjson_parse(&stored, stored_text, err) < 0)
		return failure(err);
	for (size_t i = 1; i < MAX(asked.nodes->count, stored.nodes->count); i++) {
		autofree char *field = format_string("argument %zu", i);
		autofree char *ours = item_text(py_item(asked.nodes, i));
		autofree char *theirs = item_text(py_item(stored.nodes, i));

		add_difference(lookup, record, field, ours, theirs);
	}
	return 0;
}

int add_differences(const struct lookup *lookup, struct explained_record *record,
		    const struct machine *machine, const char *shape)
{
	const struct query *query = lookup->query;
	const struct target *asked = query->target, *stored = machine->target;

	if (!query->tvm)
		add_task_differences(lookup, record, &machine->setup, shape);
	else if (*shape && add_workload_differences(lookup, record, shape) < 0)
		return failure(lookup->txn->err);
	if (*machine->setup.compiler)
		add_difference(lookup, record, "compiler", query->compiler,
			       machine->setup.compiler);
	if (*machine->setup.driver)
		add_difference(lookup, record, "driver", query->driver, machine->setup.driver);
	add_difference(lookup, record, "kind", asked->kind, stored->kind);
	if (stored->architecture)
		add_difference(lookup, record, "architecture", asked->architecture,
			       stored->architecture);
	if (!streq(asked->model, UNKNOWN_MODEL))
		add_difference(lookup, record, "model", asked->model, stored->model);
	return 0;
}

static const char *keep_package(const struct lookup *lookup, const struct batch *batch)
{
	return batch->is_package ? explanation_keep(lookup->trace, batch->name) : NULL;
}

struct explained_record *describe_record(const struct lookup *lookup,
					 const struct explained_record *draft,
					 const struct machine *machine, const struct batch *batch,
					 const char *shape)
{
	struct explanation *trace = lookup->trace;
	struct explained_record *record = xarena_alloc(&trace->arena, 1, sizeof(*record));

	*record = *draft;
	record->target = explanation_keep(trace, machine->setup.target);
	record->method = explanation_keep(trace, machine->setup.method);
	record->package = keep_package(lookup, batch);
	record->shape = explanation_hold(trace, embedded(shape));
	return record;
}

void note_level(struct lookup *lookup)
{
	struct explanation *trace = lookup->trace;

	if (trace)
		trace->levels[trace->level_count++] =
			(struct explained_level){ .match = lookup->level->match,
						  .name = explanation_keep(trace,
									   lookup->level->name) };
}

/* The present level's list, or NULL if there is none or it is full. */
static struct explained_records *open_notes(const struct lookup *lookup)
{
	struct explanation *trace = lookup->trace;
	struct explained_records *notes =
		trace ? &trace->levels[trace->level_count - 1].records : NULL;

	return notes && notes->count < MAX_RECORDS_EXPLAINED ? notes : NULL;
}

bool wants_skipped_rank(const struct lookup *lookup)
{
	return open_notes(lookup) && lookup->skipped_count < MAX_SKIPS_EXPLAINED;
}

void note_skipped_rank(struct lookup *lookup, const struct rank *rank, const char *reason)
{
	if (wants_skipped_rank(lookup))
		lookup->skipped[lookup->skipped_count++] = describe_rank(lookup, rank, reason);
}

static int add_note(struct lookup *lookup, struct explained_records *notes,
		    const struct candidate *candidate, const char *verdict)
{
	struct explained_record note = { .verdict = verdict,
					 .skipped_count = lookup->skipped_count };

	memcpy(note.skipped, lookup->skipped, sizeof(note.skipped));
	lookup->skipped_count = 0;
	if (add_differences(lookup, &note, candidate->machine, candidate->shape) < 0)
		return failure(lookup->txn->err);
	if (candidate->rank.config)
		note.best = describe_rank(lookup, &candidate->rank, NULL);
	notes->items[notes->count++] = describe_record(lookup, &note, candidate->machine,
						       &candidate->batch, candidate->shape);
	return 0;
}

int note_candidate(struct lookup *lookup, const struct candidate *candidate, const char *verdict)
{
	struct explained_records *notes = open_notes(lookup);

	return notes ? add_note(lookup, notes, candidate, verdict) : 0;
}

int note_range(struct lookup *lookup, size_t level, const struct candidate *candidate,
	       const json_t *shape, const char *verdict, json_t *config)
{
	struct explanation *trace = lookup->trace;
	struct candidate described = *candidate;
	struct explained_records *notes;
	autotext text = { 0 };

	if (!trace || level >= trace->level_count)
		return 0;
	notes = &trace->levels[level].records;
	if (notes->count == MAX_RECORDS_EXPLAINED)
		return 0;
	text_add_json(&text, shape, JSON_COMPACT);
	described.shape = text.data;
	if (add_note(lookup, notes, &described, verdict) < 0)
		return failure(lookup->txn->err);
	if (config)
		notes->items[notes->count - 1]->best.config =
			explanation_hold(trace, json_incref(config));
	return 0;
}

int note_outranked(struct lookup *lookup, const struct candidate *loser,
		   const struct candidate *winner)
{
	size_t decisive = 0;

	while (decisive + 1 < PREFERENCE_COUNT &&
	       loser->preferences[decisive] == winner->preferences[decisive])
		decisive++;
	return note_candidate(lookup, loser, preference_names[decisive]);
}

void note_donor(struct lookup *lookup, const struct candidate *donor, double weight, double share,
		bool is_estimate)
{
	struct explanation *trace = lookup->trace;

	if (trace)
		trace->donors[trace->donor_count++] = (struct explained_donor){
			explanation_keep(trace, donor->machine->setup.target),
			keep_package(lookup, &donor->batch), weight, share, is_estimate
		};
}
