#include "store/lookup/trace.h"

#include "base/memory.h"

#define MAX_NOTES 50
#define MAX_SKIPS_NOTED 5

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

static json_t *describe_rank(const struct rank *rank)
{
	json_t *json = printed_timing_to_json(rank->timing);

	json_object_set_new(json, "config", embedded(rank->config));
	return json;
}

void add_difference(json_t *list, const char *field, const char *asked, const char *stored)
{
	if (asked && !streq(asked, stored))
		json_array_append_new(list, json_pack("{s:o, s:o, s:o}", "field", json_text(field),
						      "asked", json_text(asked), "stored",
						      json_text(stored)));
}

static void add_task_differences(json_t *list, const struct query *query, const struct setup *setup,
				 const char *stored_shape)
{
	const struct task *task = query->shape->task;
	autojson *stored = embedded(stored_shape);

	for (size_t i = 0; i < task->dim_count; i++) {
		struct value value = value_string("none");
		autotext ours = { 0 };
		autotext theirs = { 0 };

		value_from_json(json_object_get(stored, task->dims[i].name), &value);
		text_add_value(&ours, query->shape->values[i]);
		text_add_value(&theirs, value);
		add_difference(list, task->dims[i].name, text_string(&ours), text_string(&theirs));
	}
	add_difference(list, "source", digest_hex(&task->source_hash).string,
		       digest_hex(&setup->source).string);
	if (query->cache != CACHE_ANY)
		add_difference(list, "cache", cache_mode_name(query->cache),
			       cache_mode_name(setup->cache));
}

static char *item_text(const struct py_node *item)
{
	return item ? xstrndup(item->text, item->length) : xstrdup("none");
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
		autofree char *field = format_string("argument %zu", i);
		autofree char *ours = item_text(py_item(asked.nodes, i));
		autofree char *theirs = item_text(py_item(stored.nodes, i));

		add_difference(list, field, ours, theirs);
	}
	return 0;
}

int add_differences(json_t *list, const struct query *query, const struct machine *machine,
		    const char *shape, struct error *err)
{
	const struct target *asked = query->target, *stored = machine->target;

	if (!query->tvm)
		add_task_differences(list, query, &machine->setup, shape);
	else if (*shape && add_workload_differences(list, query->tvm->text.data, shape, err) < 0)
		return failure(err);
	if (*machine->setup.compiler)
		add_difference(list, "compiler", query->compiler, machine->setup.compiler);
	if (*machine->setup.driver)
		add_difference(list, "driver", query->driver, machine->setup.driver);
	add_difference(list, "kind", asked->kind, stored->kind);
	if (stored->architecture)
		add_difference(list, "architecture", asked->architecture, stored->architecture);
	if (!streq(asked->model, UNKNOWN_MODEL))
		add_difference(list, "model", asked->model, stored->model);
	return 0;
}

json_t *describe_record(const struct machine *machine, const struct batch *batch, const char *shape,
			json_t *differences)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:O}", "target", json_text(machine->setup.target),
			 "package", batch->is_package ? json_text(batch->name) : json_null(),
			 "method", json_text(machine->setup.method), "shape", embedded(shape),
			 "differences", differences);
}

void note_level(struct lookup *lookup)
{
	if (!lookup->trace)
		return;
	lookup->notes = json_array();
	json_array_append_new(lookup->trace,
			      json_pack("{s:s, s:o, s:o}", "match",
					match_name(lookup->level->match), "name",
					json_text(lookup->level->name), "records", lookup->notes));
}

static bool wants_note(const struct lookup *lookup)
{
	return lookup->trace && json_array_size(lookup->notes) < MAX_NOTES;
}

bool wants_skipped_rank(const struct lookup *lookup)
{
	return wants_note(lookup) && json_array_size(lookup->skipped) < MAX_SKIPS_NOTED;
}

void note_skipped_rank(struct lookup *lookup, const struct rank *rank, const char *reason)
{
	json_t *json;

	if (!wants_skipped_rank(lookup))
		return;
	if (!lookup->skipped)
		lookup->skipped = json_array();
	json = describe_rank(rank);
	json_object_set_new(json, "reason", json_text(reason));
	json_array_append_new(lookup->skipped, json);
}

int note_candidate(struct lookup *lookup, const struct candidate *candidate, const char *verdict)
{
	autojson *skipped = STEAL(lookup->skipped);
	autojson *differences = NULL;
	json_t *note;

	if (!wants_note(lookup))
		return 0;
	differences = json_array();
	if (add_differences(differences, lookup->query, candidate->machine, candidate->shape,
			    lookup->txn->err) < 0)
		return failure(lookup->txn->err);
	note = describe_record(candidate->machine, &candidate->batch, candidate->shape,
			       differences);
	json_object_set_new(note, "verdict", json_string(verdict));
	json_object_set_new(note, "skipped", skipped ? STEAL(skipped) : json_array());
	if (candidate->rank.config)
		json_object_set_new(note, "best", describe_rank(&candidate->rank));
	json_array_append_new(lookup->notes, note);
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
