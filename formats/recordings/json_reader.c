#include "formats/recordings/json_reader.h"

#include "formats/recordings/values.h"

/* The first records vote on the parameters' names, so that one bad record cannot decide them. */
#define VOTERS 15

struct reader {
	struct json_file *file;
	const struct json_layout *layout;
	struct recording_builder *builder;
	struct recording_facts *facts;
	struct error *err;
};

static const struct py_node *config_of(const struct reader *r, const struct py_node *record)
{
	const char *key = r->layout->config_key;
	const struct py_node *config = key ? py_member(record, key) : record;

	return py_is(config, PY_OBJECT) ? config : NULL;
}

/* In a cache, the parameters come before the time. */
static void list_names(const struct reader *r, const struct py_node *config, json_t *names)
{
	for (const struct py_node *key = config + 1; key < py_next(config);
	     key = py_next(key + 1)) {
		if (!r->layout->config_key && (py_equals(key, "time") || py_equals(key, "times") ||
					       py_equals(key, r->facts->objective.data)))
			break;
		json_array_append_new(names, py_string_to_json(key));
	}
}

static void elect_names(struct reader *r)
{
	struct record_cursor cursor = { 0 };
	size_t lead = 0;

	while (cursor.number < VOTERS && json_file_next(r->file, &cursor, r->err) > 0) {
		const struct py_node *config = config_of(r, cursor.record);
		autojson *names = json_array();

		if (config)
			list_names(r, config, names);
		if (json_array_size(names) == 0)
			continue;
		if (lead == 0) {
			json_decref(r->facts->param_names);
			r->facts->param_names = json_incref(names);
		}
		lead = json_equal(names, r->facts->param_names) ? lead + 1 : lead - 1;
	}
}

static int read_facts(struct reader *r)
{
	struct record_cursor first = { 0 }, cursor = { 0 };

	if (json_file_next(r->file, &first, r->err) < 0 ||
	    r->layout->read_facts(r->file, first.record, r->facts, r->err) < 0)
		return failure(r->err);
	while (r->layout->read_objective && r->facts->objective.length == 0 &&
	       json_file_next(r->file, &cursor, r->err) > 0)
		r->layout->read_objective(cursor.record, r->facts);
	if (recording_choose_goal(r->builder) < 0)
		return failure(r->err);
	if (json_array_size(r->facts->param_names) == 0)
		elect_names(r);
	if (json_array_size(r->facts->param_names) > TASK_MAX_PARAMS)
		return fail_input(r->err, "it has more than %d parameters", TASK_MAX_PARAMS);
	return 0;
}

/* What a parameter cannot hold, such as a list or a huge integer, is spelled as a string. */
static json_t *value_of(const struct reader *r, const struct py_node *node)
{
	autotext text = { 0 };
	struct value value;
	const char *word;

	if (node->type == PY_STRING)
		text_add_py_string(&text, node);
	else if (node->type == PY_NUMBER || node->type == PY_BOOL)
		text_add_bytes(&text, node->text, node->length);
	else if (node->type == PY_NULL)
		text_add(&text, "None");
	else
		text_add_py_canonical(&text, node);
	word = text_string(&text);
	value = value_from_word(word);
	if ((node->type == PY_STRING && !r->facts->quotes_numbers) ||
	    (value.kind == VALUE_REAL && !strpbrk(word, ".eE")))
		value = value_string(word);
	return value_to_json(value);
}

static int read_config(const struct reader *r, const struct py_node *node, json_t *config)
{
	json_t *names = r->facts->param_names;

	if (!node || json_array_size(names) == 0)
		return fail_input(r->err, "it has no parameters");
	if (r->layout->config_key && node->count / 2 > json_array_size(names))
		return fail_input(r->err, "it has more parameters than the other records");
	for (size_t i = 0; i < json_array_size(names); i++) {
		const char *name = json_string_value(json_array_get(names, i));
		const struct py_node *value = py_member(node, name);

		if (!value || !py_is_finite(value))
			return fail_input(r->err, "it has no %svalue for %.100s",
					  value ? "finite " : "", name);
		json_object_set_new(config, name, value_of(r, value));
	}
	return 0;
}

static int read_record(const struct reader *r, const struct record_cursor *cursor)
{
	autojson *config = json_object();
	struct outcome outcome;
	int tried = cursor->record
			    ? r->layout->read_outcome(r->facts, cursor->record, &outcome, r->err)
			    : failure(r->err);

	if (tried == 0)
		return 0;
	if (tried < 0 || read_config(r, config_of(r, cursor->record), config) < 0)
		return recording_skip(r->builder, cursor->number);
	return recording_add(r->builder, cursor->number, config, &outcome);
}

static int read_records(struct reader *r)
{
	struct record_cursor cursor = { 0 };
	int more;

	while ((more = json_file_next(r->file, &cursor, r->err)) > 0)
		if (read_record(r, &cursor) < 0)
			return failure(r->err);
	if (more < 0 || !cursor.record ||
	    !(r->file->is_stream_cut || (r->file->is_open && !r->layout->may_stay_open)))
		return more;
	error_set(r->err, ERR_INPUT, "the file is cut short");
	return recording_skip(r->builder, cursor.number + 1);
}

int json_recording_read(const struct json_layout *layout, struct json_file *file,
			struct recording_builder *builder)
{
	struct reader r = { file, layout, builder, &builder->facts, builder->err };

	if (!file->records)
		return fail_input(r.err, "it has no trials: \"cache\" or \"results\" is missing");
	return read_facts(&r) < 0 ? failure(r.err) : read_records(&r);
}
