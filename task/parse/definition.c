#include "task/parse/definition.h"

#include "task/parse/build.h"
#include "task/parse/call.h"
#include "task/parse/hash.h"
#include "task/parse/space.h"

static int check_header(struct task *task, struct error *err)
{
	if (!is_plain_word(task->name) || strchr("-.", task->name[0]) ||
	    strlen(task->name) > TASK_MAX_NAME)
		return fail_input(err, "name: '%s' must be 1 to %d letters, digits or \"_.+-\"",
				  task->name, TASK_MAX_NAME);
	return backend_kind_parse(task->backend, &task->kind, err);
}

/* The fields that say which configs there are. */
struct space_fields {
	json_t *shape, *sizes, *requires, *params, *shorthands, *constraints, *defaults,
		*operations, *open;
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
	    task_parse_open(p, space->open) < 0 ||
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
	const char *goal = goal_name(GOAL_TIME), *version;
	struct space_fields space = { 0 };
	const struct field fields[] = {
		SHARED_FIELDS(task, space),
		{ "goal", FIELD_STRING, &goal, OPTIONAL },
		{ "version", FIELD_STRING, &version, OPTIONAL },
		{ "checked", FIELD_BOOL, &task->is_checked, OPTIONAL },
	};

	if (json_read_fields(task->definition, fields, ARRAY_SIZE(fields), p->err) < 0 ||
	    check_header(task, p->err) < 0 || goal_from_name(goal, &task->goal, p->err) < 0)
		return failure(p->err);
	task->source = (struct task_source){ .name = "", .text = "", .language = C_LANGUAGE };
	return parse_space(p, &space) < 0 ? failure(p->err) : task_parse_option_params(p);
}

static int parse_fields(struct task_parser *p)
{
	struct task *task = p->task;
	json_t *copies = NULL, *args = NULL, *threads = NULL, *include_dirs = NULL;
	json_t *before = NULL, *shared_bytes = NULL, *workspace = NULL, *reproducible = NULL;
	struct space_fields space = { 0 };
	struct launch_fields launch = { 0 };
	struct build_fields build = { 0 };
	const struct field fields[] = {
		SHARED_FIELDS(task, space),
		{ "source", FIELD_STRING, &task->source.name, REQUIRED },
		LAUNCH_FIELDS(launch),
		{ "args", FIELD_ARRAY, &args, REQUIRED },
		{ "open", FIELD_OBJECT, &space.open, OPTIONAL },
		{ "sources", FIELD_ARRAY, &build.sources, OPTIONAL },
		{ "reference", FIELD_OBJECT, &build.reference, OPTIONAL },
		{ "init", FIELD_OBJECT, &build.init, OPTIONAL },
		{ "verify", FIELD_OBJECT, &build.verify, OPTIONAL },
		{ "tolerance", FIELD_ANY, &p->tolerance, OPTIONAL },
		{ "options", FIELD_ARRAY, &task->options, OPTIONAL },
		{ "compiler", FIELD_STRING, &task->compiler, OPTIONAL },
		{ "libraries", FIELD_ARRAY, &task->libraries, OPTIONAL },
		{ "pkg_config", FIELD_ARRAY, &build.packages, OPTIONAL },
		{ "pkg_config_flags", FIELD_OBJECT, &build.package_flags, OPTIONAL },
		{ "include_dirs", FIELD_ARRAY, &include_dirs, OPTIONAL },
		{ "threads", FIELD_ANY, &threads, OPTIONAL },
		{ "before", FIELD_ARRAY, &before, OPTIONAL },
		{ "shared_bytes", FIELD_ANY, &shared_bytes, OPTIONAL },
		{ "workspace_bytes", FIELD_ANY, &workspace, OPTIONAL },
		{ "reproducible", FIELD_ANY, &reproducible, OPTIONAL },
		{ "cannot_run", FIELD_STRING, &task->cannot_run, OPTIONAL },
		{ "source_hash", FIELD_STRING, &p->source_hash, OPTIONAL },
		{ "files", FIELD_OBJECT, &p->files, OPTIONAL },
		{ "headers", FIELD_OBJECT, &p->headers, OPTIONAL },
		{ "copies", FIELD_OBJECT, &copies, OPTIONAL },
		{ "data", FIELD_OBJECT, &p->data, OPTIONAL },
	};

	if (json_read_fields(task->definition, fields, ARRAY_SIZE(fields), p->err) < 0 ||
	    check_header(task, p->err) < 0 || task_parse_build(p, &build) < 0 ||
	    parse_space(p, &space) < 0 || task_parse_option_params(p) < 0 ||
	    task_parse_expr(p, "threads", threads, WITH_PARAMS, &task->threads) < 0 ||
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

int task_from_definition(json_t *definition, struct task **out, struct error *err)
{
	autotask *task = calloc(1, sizeof(*task));
	struct task_parser parser = { .task = task, .err = err };

	if (!task)
		return fail_memory(err);
	task->definition = json_incref(definition);
	task->backend = HOST_KIND->name;
	task->description = "";
	task->is_t1 = json_get_bool(definition, "$t1");
	task->is_external = backend_is_external(json_get_string(definition, "backend"));
	if ((task->is_external ? parse_external_fields : parse_fields)(&parser) < 0 ||
	    task_set_hashes(task, parser.source_hash, err) < 0)
		return failure(err);
	*out = STEAL(task);
	return 0;
}
