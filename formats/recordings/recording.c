#include "formats/recordings/recording.h"

#include "formats/foreign.h"
#include "formats/recordings/format.h"
#include "store/records/recorded_tasks.h"

/* As JSON in memory, a value takes about 100 bytes, and the rest of a record as much as ten. */
#define MAX_VALUES 10000000
#define VALUES_PER_RECORD 10
/* The first records vote on the parameters' names, so that one bad record cannot decide them. */
#define VOTERS 15

struct reader {
	struct recording_file file;
	const struct recording_format *format;
	struct recording_facts facts;
	json_t *by_config; /* the trials, under one spelling of their configs */
	size_t values;
	struct recording made;
	struct error *err;
};

void recording_free(struct recording *recording)
{
	json_decref(recording->task);
	json_decref(recording->trials);
	json_decref(recording->problems);
	free(recording->target);
	free(recording->objective);
	*recording = (struct recording){ 0 };
}

static void reader_free(struct reader *r)
{
	recording_file_free(&r->file);
	text_free(&r->facts.kernel);
	text_free(&r->facts.device);
	text_free(&r->facts.target);
	text_free(&r->facts.objective);
	text_free(&r->facts.unit);
	json_decref(r->facts.shape);
	json_decref(r->facts.sizes);
	json_decref(r->facts.param_names);
	json_decref(r->by_config);
	recording_free(&r->made);
}

bool recording_recognise(int fd)
{
	CLEANUP(recording_file_free) struct recording_file file = { 0 };

	recording_file_peek(&file, fd);
	return recording_format_of(&file);
}

static const struct py_node *config_of(const struct reader *r, const struct py_node *record)
{
	const char *key = r->format->config_key;
	const struct py_node *config = key ? py_member(record, key) : record;

	return py_is(config, PY_OBJECT) ? config : NULL;
}

/* In a cache, the parameters come before the time. */
static int list_names(struct reader *r, const struct py_node *config, json_t *names)
{
	for (const struct py_node *key = config + 1; key < py_next(config);
	     key = py_next(key + 1)) {
		if (!r->format->config_key && (py_equals(key, "time") || py_equals(key, "times") ||
					       py_equals(key, r->facts.objective.data)))
			break;
		if (json_push(names, py_string_to_json(key), r->err) < 0)
			return failure(r->err);
	}
	return 0;
}

static int elect_names(struct reader *r)
{
	struct record_cursor cursor = { 0 };
	size_t lead = 0;

	while (cursor.number < VOTERS && recording_file_next(&r->file, &cursor, r->err) > 0) {
		const struct py_node *config = config_of(r, cursor.record);
		autojson *names = json_array();

		if (config && list_names(r, config, names) < 0)
			return failure(r->err);
		if (json_array_size(names) == 0)
			continue;
		if (lead == 0) {
			json_decref(r->facts.param_names);
			r->facts.param_names = json_incref(names);
		}
		lead = json_equal(names, r->facts.param_names) ? lead + 1 : lead - 1;
	}
	return 0;
}

static int read_objective(struct reader *r, const char *goal)
{
	struct recording_facts *facts = &r->facts;
	struct record_cursor cursor = { 0 };

	while (r->format->read_objective && facts->objective.length == 0 &&
	       recording_file_next(&r->file, &cursor, r->err) > 0)
		r->format->read_objective(cursor.record, facts);
	if (facts->objective.length == 0)
		text_add(&facts->objective, "time");
	if (facts->objective.failed || facts->unit.failed)
		return fail_memory(r->err);
	make_one_line(facts->objective.data);
	if (objective_goal(facts->objective.data, text_string(&facts->unit),
			   goal ? goal : facts->stated_goal, &facts->goal, r->err) < 0)
		return failure(r->err);
	if (facts->goal == GOAL_TIME && is_run_time(facts->objective.data))
		return 0;
	r->made.objective = strdup(facts->objective.data);
	return r->made.objective ? 0 : fail_memory(r->err);
}

static int read_facts(struct reader *r, const struct recording_hints *hints)
{
	struct record_cursor first = { 0 };
	struct recording_facts *facts = &r->facts;

	if (recording_file_next(&r->file, &first, r->err) < 0 ||
	    r->format->read_facts(&r->file, first.record, facts, r->err) < 0)
		return failure(r->err);
	if (facts->kernel.failed || facts->device.failed || facts->target.failed)
		return fail_memory(r->err);
	if (read_objective(r, hints->goal) < 0)
		return failure(r->err);
	if (json_array_size(facts->param_names) == 0 && elect_names(r) < 0)
		return failure(r->err);
	if (json_array_size(facts->param_names) > TASK_MAX_PARAMS)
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
	if ((node->type == PY_STRING && !r->facts.quotes_numbers) ||
	    (value.kind == VALUE_REAL && !strpbrk(word, ".eE")))
		value = value_string(word);
	return text.failed ? NULL : value_to_json(value);
}

/* 1, 1.0 and true are one value, and "1" is another. */
static void add_to_key(struct text *key, struct value value)
{
	int64_t integer;

	text_add(key, value.kind == VALUE_STRING ? "\n'" : "\n");
	text_add_value(key, value_to_integer(value, &integer) ? value_integer(integer) : value);
}

static const struct py_node *find_value(const struct py_node *config, const char *name,
					struct error *err)
{
	const struct py_node *node = py_member(config, name);

	if (node && py_is_finite(node))
		return node;
	error_set(err, ERR_INPUT, "it has no %svalue for %.100s", node ? "finite " : "", name);
	return NULL;
}

static int read_config(struct reader *r, const struct py_node *node, json_t *config,
		       struct text *key)
{
	json_t *names = r->facts.param_names;

	if (!node || json_array_size(names) == 0)
		return fail_input(r->err, "it has no parameters");
	if (r->format->config_key && node->count / 2 > json_array_size(names))
		return fail_input(r->err, "it has more parameters than the other records");
	for (size_t i = 0; i < json_array_size(names); i++) {
		const char *name = json_string_value(json_array_get(names, i));
		const struct py_node *found = find_value(node, name, r->err);
		struct value value;

		if (!found || json_put(config, name, value_of(r, found), r->err) < 0 ||
		    !value_from_json(json_object_get(config, name), &value))
			return failure(r->err);
		if (value.kind == VALUE_STRING && !fits_macro(value.string))
			return fail_input(r->err,
					  "its %.100s holds a line break, a backslash or a comment",
					  name);
		add_to_key(key, value);
	}
	return text_check(key, r->err);
}

static json_t *trial_of(json_t *config, const struct outcome *outcome)
{
	const char *status = trial_status_name(outcome->status);

	if (outcome->status != TRIAL_OK)
		return json_pack("{s:O, s:s, s:n, s:o}", "config", config, "status", status,
				 "seconds", "reason", json_text(outcome->reason));
	if (outcome->has_figure)
		return json_pack("{s:O, s:s, s:f}", "config", config, "status", status, "figure",
				 outcome->figure);
	return json_pack("{s:O, s:s, s:f, s:o*, s:o*}", "config", config, "status", status,
			 "seconds", outcome->seconds, "spread",
			 outcome->samples > 1 ? json_real(outcome->spread) : NULL, "samples",
			 outcome->samples > 0 ? json_integer(outcome->samples) : NULL);
}

static int read_record(struct reader *r, const struct py_node *record)
{
	autojson *config = json_object();
	autotext key = { 0 };
	struct outcome outcome;
	int tried = r->format->read_outcome(&r->facts, record, &outcome, r->err);

	if (tried <= 0)
		return tried;
	if (read_config(r, config_of(r, record), config, &key) < 0)
		return failure(r->err);
	r->values += json_object_size(config) + VALUES_PER_RECORD;
	if (streq(json_get_string(json_object_get(r->by_config, text_string(&key)), "status"),
		  trial_status_name(TRIAL_WRONG)))
		return 0;
	return json_put(r->by_config, text_string(&key), trial_of(config, &outcome), r->err);
}

static int note_problem(struct reader *r, size_t number)
{
	if (r->err->kind != ERR_INPUT)
		return failure(r->err);
	make_one_line(r->err->message);
	r->values += VALUES_PER_RECORD;
	return json_push(r->made.problems,
			 json_pack("{s:I, s:o}", "record", (json_int_t)number, "message",
				   json_text(r->err->message)),
			 r->err);
}

static int read_records(struct reader *r)
{
	struct record_cursor cursor = { 0 };
	int more;

	while ((more = recording_file_next(&r->file, &cursor, r->err)) > 0) {
		if ((!cursor.record || read_record(r, cursor.record) < 0) &&
		    note_problem(r, cursor.number) < 0)
			return failure(r->err);
		if (r->values > MAX_VALUES)
			return fail(r->err, ERR_TOO_LARGE,
				    "it has too many records to hold in memory: over %zu",
				    cursor.number - 1);
	}
	if (more < 0 || !cursor.record ||
	    !(r->file.is_stream_cut || (r->file.is_open && !r->format->may_stay_open)))
		return more;
	error_set(r->err, ERR_INPUT, "the file is cut short");
	return note_problem(r, cursor.number + 1);
}

static int check_has_trials(const struct reader *r)
{
	const json_t *first = json_array_get(r->made.problems, 0);

	if (json_object_size(r->by_config) > 0)
		return 0;
	if (!first)
		return fail_input(r->err, "it has no trials");
	return fail_input(r->err, "none of its records is a trial; record %lld: %s",
			  (long long)json_get_integer(first, "record"),
			  json_get_string(first, "message"));
}

/* Chained, so that no text of all the trials is needed. */
static int add_to_digest(struct digest *digest, const json_t *trial, struct error *err)
{
	autotext text = { 0 };
	double result =
		json_get_number(trial, json_object_get(trial, "figure") ? "figure" : "seconds");

	text_add_bytes(&text, digest, sizeof(*digest));
	text_add_json(&text, json_object_get(trial, "config"), JSON_COMPACT | JSON_SORT_KEYS);
	text_add(&text, json_get_string(trial, "status"));
	text_add_real(&text, result);
	return digest_of_text(&text, digest, err);
}

static int gather_trials(struct reader *r)
{
	const char *key;
	json_t *trial;

	json_object_foreach(r->by_config, key, trial)
		if (json_push(r->made.trials, json_incref(trial), r->err) < 0 ||
		    add_to_digest(&r->made.digest, trial, r->err) < 0)
			return failure(r->err);
		else
			recorded_task_add_config(r->made.task, json_object_get(trial, "config"));
	return recorded_task_tidy(r->made.task, r->err);
}

/* A dimension gives way to a parameter of the same name. */
static int rename_clashing_dims(struct reader *r)
{
	json_t *shape = r->facts.shape, *name, *size;
	size_t i, j;

	json_array_foreach(r->facts.param_names, i, name) {
		json_t *value = json_object_get(shape, json_string_value(name));
		autofree char *other = format_string("problem_%s", json_string_value(name));

		if (!value)
			continue;
		if (!other || json_object_set(shape, other, value) < 0)
			return fail_memory(r->err);
		json_object_del(shape, json_string_value(name));
		json_array_foreach(r->facts.sizes, j, size)
			if (json_equal(size, name) && json_string_set(size, other) < 0)
				return fail_memory(r->err);
	}
	return 0;
}

static int make_task(struct reader *r, const struct recording_hints *hints)
{
	autotask *task = NULL;
	autotext name = { 0 };

	r->made.has_name = hints->name || r->facts.kernel.length > 0;
	if (recording_choose_name(&r->facts, hints, &name, r->err) < 0 ||
	    rename_clashing_dims(r) < 0 ||
	    json_give(&r->made.task,
		      recorded_task_new(text_string(&name), r->facts.shape, r->facts.sizes),
		      r->err) < 0)
		return failure(r->err);
	recorded_task_set_objective(r->made.task, r->made.objective, r->facts.goal);
	if (gather_trials(r) < 0)
		return failure(r->err);
	return task_parse(r->made.task, &task, r->err);
}

int recording_read(int fd, const struct recording_hints *hints, struct recording *out,
		   struct error *err)
{
	CLEANUP(reader_free)
	struct reader r = {
		.facts = { .shape = json_object(),
			   .sizes = json_array(),
			   .param_names = json_array() },
		.by_config = json_object(),
		.made = { .trials = json_array(), .problems = json_array() },
		.err = err,
	};
	int status;

	status = recording_file_load(&r.file, fd, err);
	r.format = recording_format_of(&r.file);
	if (status == 0 && !r.format)
		status = fail_input(err, "it is no Kernel Tuner cache, T4 results or CLBlast tuner "
					 "output: it has neither \"cache\" nor \"results\"");
	if (status < 0)
		return r.format ? status : explain_foreign_file(fd, err);
	if (!r.file.records)
		return fail_input(err, "it has no trials: \"cache\" or \"results\" is missing");
	if (read_facts(&r, hints) < 0 || read_records(&r) < 0 || check_has_trials(&r) < 0 ||
	    recording_choose_target(&r.facts, hints, &r.made.target, err) < 0 ||
	    make_task(&r, hints) < 0)
		return failure(err);
	*out = r.made;
	r.made = (struct recording){ 0 };
	return 0;
}
