/* A task's top level and its hashes. */

#include "task/outline.h"
#include "task/parse.h"
#include "task/source.h"
#include "task/source/escape.h"
#include "task/t1/t1.h"

const char *const backend_names[BACKEND_COUNT + 1] = { "cpu", "opencl", "cuda", EXTERNAL_BACKEND };
static const char *const goal_names[] = { "time", "minimise", "maximise" };

/* Fields that may change while the trials already made stay true. */
static const char *const unhashed_fields[] = {
	"description",	   "comment",	   "shape",	"sizes",      "requires",
	"params",	   "constraints",  "default",	"operations", "source",
	"files",	   "include_dirs", "reference", "cannot_run", "aliases",
	"workspace_bytes", "reproducible",
};

int task_find_dim(const struct task *task, const char *name)
{
	for (size_t i = 0; i < task->dim_count; i++)
		if (streq(task->dims[i].name, name))
			return (int)i;
	return -1;
}

int task_find_param(const struct task *task, const char *name)
{
	for (size_t i = 0; i < task->param_count; i++)
		if (streq(task->params[i].name, name))
			return (int)i;
	return -1;
}

const char *goal_name(enum goal goal)
{
	return goal_names[goal];
}

int task_check_backend(const struct task *task, const char *backend, struct error *err)
{
	if (!backend || task->is_external || streq(backend, task->backend))
		return 0;
	return fail_input(err,
			  "the task %s is for the %s back end, but the device or target is %s%s",
			  task->name, task->backend, backend_is_external(backend) ? "" : "for ",
			  backend_is_external(backend) ? "of a kind that has none" : backend);
}

int task_check_runnable(const struct task *task, struct error *err)
{
	return task->cannot_run ? fail_input(err, "it cannot run: %s", task->cannot_run) : 0;
}

int task_check_source(const struct task *task, struct error *err)
{
	if (task->is_external)
		return fail_input(err, "%s is an external task, and has no source here",
				  task->name);
	if (task->cannot_run && streq(task->cannot_run, OUTLINE_NOTICE))
		return fail(err, ERR_FORBIDDEN, "%s is another user's task: " OUTLINE_NOTICE,
			    task->name);
	if (task->source.is_missing)
		return fail_input(err, "%s lacks its source, '%s'", task->name, task->source.name);
	return 0;
}

bool task_knows_outputs(const struct task *task)
{
	size_t outputs = 0, known = 0;

	for (size_t i = 0; i < task->arg_count; i++) {
		outputs += task_arg_is_output(&task->args[i]);
		known += fixed_data_is_given(&task->args[i].expected);
	}
	return task->reference_entry || (known > 0 && known == outputs);
}

static bool depends_on_shape(const struct expr *expr)
{
	return expr && expr->marks & MARK_SHAPE;
}

bool task_builds_per_shape(const struct task *task)
{
	bool does = strstr(task->source.text, "SHAPE") ||
		    (task->reference.text && strstr(task->reference.text, "SHAPE"));

	for (size_t i = 0; i < json_array_size(task->options); i++)
		does |= strstr(json_string_value(json_array_get(task->options, i)), "SHAPE") !=
			NULL;
	for (size_t i = 0; i < task->arg_count; i++)
		does |= depends_on_shape(task->args[i].when) ||
			depends_on_shape(task->args[i].prepare.when);
	for (size_t i = 0; i < task->launch_count; i++)
		does |= depends_on_shape(task->launches[i].when);
	return does;
}

static int find_source(struct task_parser *p, struct task_source *source)
{
	source->text = json_string_value(json_object_get(p->files, source->name));
	source->is_missing = !source->text;
	if (source->text && !(source->text = source_unescape(&p->task->arena, source->text)))
		return fail_memory(p->err);
	if (source->is_missing && p->task->cannot_run)
		source->text = "#error \"the kernel's source file was not found\"\n";
	if (!source->text)
		return fail_input(p->err,
				  "\"files\" lacks the text of '%s'; the daemon opens no path "
				  "that a client names",
				  source->name);
	return 0;
}

static int parse_reference(struct task_parser *p, json_t *json)
{
	struct task *task = p->task;
	const struct field fields[] = {
		{ "source", FIELD_STRING, &task->reference.name, OPTIONAL },
		{ "entry", FIELD_STRING, &task->reference_entry, REQUIRED },
	};

	if (!json)
		return 0;
	task->reference.name = task->source.name;
	if (json_read_fields(json, fields, ARRAY_SIZE(fields), p->err) < 0 ||
	    find_source(p, &task->reference) < 0)
		return fail_at(p->err, "reference");
	if (!is_identifier(task->reference_entry))
		return fail_input(p->err, "reference: '%s' is not a function's name",
				  task->reference_entry);
	return 0;
}

static int check_header(struct task *task, struct error *err)
{
	json_t *option;
	size_t i;

	if (!is_plain_word(task->name) || strchr("-.", task->name[0]) ||
	    strlen(task->name) > TASK_MAX_NAME)
		return fail_input(err, "name: '%s' must be 1 to %d letters, digits or \"_.+-\"",
				  task->name, TASK_MAX_NAME);
	if (backend_kind_parse(task->backend, &task->kind, err) < 0)
		return failure(err);
	json_array_foreach(task->options, i, option)
		if (!json_is_string(option))
			return fail_input(err, "options[%zu] must be a string", i);
	return 0;
}

/* The fields that say which configs there are. */
struct space_fields {
	json_t *shape, *sizes, *requires, *params, *shorthands, *constraints, *defaults,
		*operations;
};

#define SHARED_FIELDS(task, space)                                               \
	{ "name", FIELD_STRING, &(task)->name, REQUIRED },                       \
		{ "description", FIELD_STRING, &(task)->description, OPTIONAL }, \
		{ "backend", FIELD_STRING, &(task)->backend, OPTIONAL },         \
		{ "shape", FIELD_OBJECT, &(space).shape, OPTIONAL },             \
		{ "sizes", FIELD_ARRAY, &(space).sizes, OPTIONAL },              \
		{ "aliases", FIELD_OBJECT, &(task)->aliases, OPTIONAL },         \
		{ "requires", FIELD_ARRAY, &(space).requires, OPTIONAL },        \
		{ "params", FIELD_OBJECT, &(space).params, REQUIRED },           \
		{ "let", FIELD_OBJECT, &(space).shorthands, OPTIONAL },          \
		{ "constraints", FIELD_ARRAY, &(space).constraints, OPTIONAL },  \
		{ "default", FIELD_OBJECT, &(space).defaults, OPTIONAL },        \
	{                                                                        \
		"operations", FIELD_ANY, &(space).operations, OPTIONAL           \
	}

static int parse_space(struct task_parser *p, const struct space_fields *space)
{
	struct task *task = p->task;

	if (task_parse_shape(p, space->shape, space->sizes) < 0 ||
	    task_parse_params(p, space->params, space->shorthands, space->defaults) < 0 ||
	    task_parse_exprs(p, "requires", space->requires, SHAPE_ONLY, &task->requires) < 0 ||
	    task_parse_exprs(p, "constraints", space->constraints, WITH_PARAMS,
			     &task->constraints) < 0)
		return failure(p->err);
	return task_parse_expr(p, "operations", space->operations, SHAPE_ONLY, &task->operations);
}

/* "version" only counts towards the source hash. */
static int parse_external_fields(struct task_parser *p)
{
	struct task *task = p->task;
	const char *goal = goal_names[GOAL_TIME], *version;
	struct space_fields space = { 0 };
	const struct field fields[] = {
		SHARED_FIELDS(task, space),
		{ "goal", FIELD_STRING, &goal, OPTIONAL },
		{ "version", FIELD_STRING, &version, OPTIONAL },
	};
	int found;

	if (json_read_fields(task->bundle, fields, ARRAY_SIZE(fields), p->err) < 0 ||
	    check_header(task, p->err) < 0)
		return failure(p->err);
	found = name_index(goal_names, ARRAY_SIZE(goal_names), goal);
	if (found < 0)
		return fail_input(p->err, "goal: '%s' is none of time, minimise and maximise",
				  goal);
	task->goal = (enum goal)found;
	task->source = (struct task_source){ .name = "", .text = "" };
	return parse_space(p, &space);
}

static int parse_fields(struct task_parser *p)
{
	struct task *task = p->task;
	json_t *args = NULL, *reference = NULL, *threads = NULL, *include_dirs = NULL;
	json_t *before = NULL, *shared_bytes = NULL, *workspace = NULL, *reproducible = NULL;
	struct space_fields space = { 0 };
	struct launch_fields launch = { 0 };
	const struct field fields[] = {
		SHARED_FIELDS(task, space),
		{ "source", FIELD_STRING, &task->source.name, REQUIRED },
		LAUNCH_FIELDS(launch),
		{ "args", FIELD_ARRAY, &args, REQUIRED },
		{ "reference", FIELD_OBJECT, &reference, OPTIONAL },
		{ "tolerance", FIELD_ANY, &p->tolerance, OPTIONAL },
		{ "options", FIELD_ARRAY, &task->options, OPTIONAL },
		{ "include_dirs", FIELD_ARRAY, &include_dirs, OPTIONAL },
		{ "threads", FIELD_ANY, &threads, OPTIONAL },
		{ "before", FIELD_ARRAY, &before, OPTIONAL },
		{ "shared_bytes", FIELD_ANY, &shared_bytes, OPTIONAL },
		{ "workspace_bytes", FIELD_ANY, &workspace, OPTIONAL },
		{ "reproducible", FIELD_ANY, &reproducible, OPTIONAL },
		{ "cannot_run", FIELD_STRING, &task->cannot_run, OPTIONAL },
		{ "source_hash", FIELD_STRING, &p->source_hash, OPTIONAL },
		{ "files", FIELD_OBJECT, &p->files, OPTIONAL },
		{ "data", FIELD_OBJECT, &p->data, OPTIONAL },
	};

	if (json_read_fields(task->bundle, fields, ARRAY_SIZE(fields), p->err) < 0 ||
	    check_header(task, p->err) < 0 || find_source(p, &task->source) < 0 ||
	    parse_reference(p, reference) < 0 || parse_space(p, &space) < 0 ||
	    task_parse_expr(p, "threads", threads, SHAPE_ONLY, &task->threads) < 0 ||
	    task_parse_expr(p, "shared_bytes", shared_bytes, WITH_PARAMS, &task->shared_bytes) <
		    0 ||
	    task_parse_expr(p, "workspace_bytes", workspace, WITH_PARAMS, &task->workspace_bytes) <
		    0 ||
	    task_parse_expr(p, "reproducible", reproducible, WITH_PARAMS, &task->reproducible) <
		    0 ||
	    task_parse_args(p, args) < 0 || task_parse_launches(p, before) < 0)
		return failure(p->err);
	return task_parse_launch(p, &launch, &task->launches[task->launch_count++]);
}

static int hash_identity(struct task *task, struct error *err)
{
	autotext text = { 0 };

	text_printf(&text, "%s\n%s\n", task->name, task->backend);
	for (size_t i = 0; i < task->arg_count; i++)
		text_printf(&text, "%s %s\n", task->args[i].name, task->args[i].type);
	return digest_of_text(&text, &task->identity, err);
}

/* Leaves out the #line markers, so that renaming or moving a file keeps its trials. */
static void add_code(struct text *text, const char *code)
{
	source_add_unmarked(text, code);
	text_add_bytes(text, "", 1);
}

static int hash_source(struct task *task, struct error *err)
{
	autojson *hashed = json_object();
	autojson *names = json_object();
	autotext text = { 0 };
	const char *key;
	json_t *json;

	json_object_foreach(task->bundle, key, json)
		if (!strchr("$_", key[0]) &&
		    name_index(unhashed_fields, ARRAY_SIZE(unhashed_fields), key) < 0 &&
		    json_put(hashed, key, json_incref(json), err) < 0)
			return failure(err);
	for (size_t i = 0; i < task->param_count; i++)
		if (json_put(names, task->params[i].name, json_null(), err) < 0)
			return failure(err);
	text_add_json(&text, hashed, JSON_COMPACT | JSON_SORT_KEYS);
	text_add_json(&text, names, JSON_COMPACT | JSON_SORT_KEYS);
	add_code(&text, task->source.text);
	add_code(&text, task->reference.text);
	add_code(&text, task->reference_entry);
	/* With no reference, what is right depends on the default. */
	if (!task_knows_outputs(task) && task->has_default && !task->is_external)
		text_add_json(&text, json_object_get(task->bundle, "default"),
			      JSON_COMPACT | JSON_SORT_KEYS);
	return digest_of_text(&text, &task->source_hash, err);
}

static void add_exprs(struct text *text, const struct exprs *exprs)
{
	for (size_t i = 0; i < exprs->count; i++)
		text_add_line(text, exprs->items[i]->text);
	text_add(text, "\n");
}

static int hash_domain(struct task *task, struct error *err)
{
	autotext text = { 0 };

	add_exprs(&text, &task->requires);
	add_exprs(&text, &task->constraints);
	for (size_t i = 0; i < task->param_count; i++)
		if (task->params[i].values->marks & MARK_SHAPE)
			text_add_line(&text, task->params[i].values->text);
	return digest_of_text(&text, &task->domain, err);
}

/* Only for queries: trials are stored under this hash, so a task that runs cannot choose it. */
static int take_source_hash(struct task *task, const char *hex, struct error *err)
{
	if (!task->cannot_run)
		return fail_input(err,
				  "only a task with \"cannot_run\" may state a \"source_hash\"");
	return digest_parse("source_hash", hex, &task->source_hash, err);
}

/* The source hash has the files already, and a query that leaves some out is of the same task. */
static int hash_definition(struct task *task, struct error *err)
{
	static const char *const left_out[] = { "files", "data", "cannot_run", "source_hash" };
	autojson *rest = json_copy(task->bundle);
	autotext text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(left_out); i++)
		json_object_del(rest, left_out[i]);
	text_add_bytes(&text, &task->source_hash, sizeof(task->source_hash));
	text_add_json(&text, rest, JSON_COMPACT);
	return digest_of_text(&text, &task->definition, err);
}

static int parse_bundle(json_t *bundle, struct task **out, struct error *err)
{
	autotask *task = calloc(1, sizeof(*task));
	struct task_parser parser = { .task = task, .err = err };

	if (!task)
		return fail_memory(err);
	task->bundle = json_incref(bundle);
	task->backend = HOST_KIND->name;
	task->description = "";
	task->is_t1 = json_get_bool(bundle, "$t1");
	task->is_external = backend_is_external(json_get_string(bundle, "backend"));
	if ((task->is_external ? parse_external_fields : parse_fields)(&parser) < 0 ||
	    hash_identity(task, err) < 0 || hash_domain(task, err) < 0 ||
	    (parser.source_hash ? take_source_hash(task, parser.source_hash, err)
				: hash_source(task, err)) < 0 ||
	    hash_definition(task, err) < 0)
		return failure(err);
	*out = STEAL(task);
	return 0;
}

int task_parse(json_t *bundle, struct task **out, struct error *err)
{
	autojson *translated = NULL;

	if (!t1_recognise(bundle))
		return parse_bundle(bundle, out, err);
	if (t1_translate(bundle, NULL, &translated, err) < 0)
		return failure(err);
	return parse_bundle(translated, out, err);
}

int task_to_query(const struct task *task, json_t **out, struct error *err)
{
	autojson *bundle = json_copy(task->bundle);

	if (json_object_del(bundle, "data") == 0 &&
	    json_object_update_new(bundle, json_pack("{s:s, s:s}", "cannot_run",
						     "its data was left out", "source_hash",
						     digest_hex(&task->source_hash).string)) < 0)
		return fail_memory(err);
	return json_give(out, STEAL(bundle), err);
}

void task_free(struct task *task)
{
	if (!task)
		return;
	arena_free(&task->arena);
	json_decref(task->bundle);
	free(task);
}
