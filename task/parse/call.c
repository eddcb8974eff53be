#include "task/parse/call.h"

#include "task/dtype.h"

static const char *const access_names[] = {
	[ACCESS_READ] = "read",
	[ACCESS_WRITE] = "write",
	[ACCESS_READWRITE] = "readwrite",
	[ACCESS_SCRATCH] = "scratch",
};

static const char *const measure_names[] = {
	[ERROR_SCALED] = "scaled",
	[ERROR_ABSOLUTE] = "absolute",
	[ERROR_RELATIVE] = "relative",
	[ERROR_TOTAL] = "total",
};

static int refuse_field(struct task_parser *p, const char *field)
{
	return fail_input(p->err, "\"%s\" is only for CUDA", field);
}

static int parse_kernel(struct task_parser *p, const struct launch_fields *fields,
			struct task_launch *out)
{
	size_t dims = json_array_size(fields->global);

	if (!task_takes_name(p->task, fields->entry))
		return fail_input(p->err, "entry: '%s' is not a function's name", fields->entry);
	out->entry = fields->entry;
	if (fields->dynamic_shared_bytes && !p->task->kind->has_dynamic_shared_memory)
		return refuse_field(p, "dynamic_shared_bytes");
	if (p->task->kind->is_host)
		return fields->global || fields->local
			       ? fail_input(p->err, "\"global\" and \"local\" are not for the CPU")
			       : 0;
	if (dims < 1 || dims > 3)
		return fail_input(p->err, "\"global\" must list one to three sizes");
	if (fields->local && json_array_size(fields->local) != dims)
		return fail_input(p->err, "\"local\" must list as many sizes as \"global\"");
	if (task_parse_exprs(p, "global", fields->global, WITH_PARAMS, &out->global) < 0 ||
	    task_parse_exprs(p, "local", fields->local, WITH_PARAMS, &out->local) < 0)
		return failure(p->err);
	return task_parse_expr(p, "dynamic_shared_bytes", fields->dynamic_shared_bytes, WITH_PARAMS,
			       &out->dynamic_shared_bytes);
}

static int find_arg(const struct task *task, const char *name)
{
	for (size_t i = 0; i < task->arg_count; i++)
		if (streq(task->args[i].name, name))
			return (int)i;
	return -1;
}

static int parse_arg_names(struct task_parser *p, json_t *names, struct task_launch *out)
{
	out->arg_count = names ? json_array_size(names) : p->task->arg_count;
	if (out->arg_count > TASK_MAX_ARGS)
		return fail_input(p->err, "more than %d", TASK_MAX_ARGS);
	for (size_t i = 0; i < out->arg_count; i++) {
		const char *name = json_string_value(json_array_get(names, i));
		int found = name ? find_arg(p->task, name) : (int)i;

		if (names && !name)
			return fail_input(p->err, "it must list the names of arguments");
		if (found < 0)
			return fail_input(p->err, "the task has no argument '%s'", name);
		out->args[i] = (uint8_t)found;
	}
	return 0;
}

int task_parse_launch(struct task_parser *p, const struct launch_fields *fields,
		      struct task_launch *out)
{
	if (parse_arg_names(p, fields->args, out) < 0)
		return fail_at(p->err, "entry_args");
	return parse_kernel(p, fields, out);
}

/* An entry of "before", or the "prepare" of @arg. */
static int parse_step(struct task_parser *p, json_t *json, struct task_launch *out,
		      struct task_arg *arg)
{
	json_t *when = NULL, *size_json = NULL;
	struct launch_fields launch = { 0 };
	const struct field fields[] = {
		STEP_FIELDS(launch),
		{ "when", FIELD_ANY, &when, OPTIONAL },
		arg ? (struct field){ "size", FIELD_ANY, &size_json, REQUIRED }
		    : (struct field){ "args", FIELD_ARRAY, &launch.args, OPTIONAL },
		{ "size_entry", FIELD_STRING, arg ? &arg->size_entry : NULL, OPTIONAL },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields) - !arg, p->err) < 0 ||
	    task_parse_expr(p, "when", when, WITH_PARAMS, &out->when) < 0 ||
	    (arg && task_parse_expr(p, "size", size_json, WITH_PARAMS, &arg->prepared_size) < 0))
		return failure(p->err);
	if (arg && arg->size_entry && !is_identifier(arg->size_entry))
		return fail_input(p->err, "size_entry: '%s' is no name in C", arg->size_entry);
	if (!arg && parse_arg_names(p, launch.args, out) < 0)
		return fail_at(p->err, "args");
	return parse_kernel(p, &launch, out);
}

int task_parse_launches(struct task_parser *p, json_t *launches)
{
	struct task *task = p->task;
	json_t *json;
	size_t i;

	if (json_array_size(launches) >= TASK_MAX_LAUNCHES)
		return fail_input(p->err, "before: more than %d launches", TASK_MAX_LAUNCHES - 1);
	json_array_foreach(launches, i, json)
		if (parse_step(p, json, &task->launches[task->launch_count++], NULL) < 0)
			return fail_at(p->err, "before[%zu]", i);
	return 0;
}

/* Here, and only here, i is the element's index, even if the task has an i of its own. */
static int parse_fill(struct task_parser *p, json_t *json, const struct expr **out)
{
	struct task_parser inner = *p;

	inner.names[inner.name_count++] = inner.names[0];
	inner.names[0] = (struct expr_name){ .name = "i", .slot = SLOT_INDEX };
	return task_parse_expr(&inner, "fill", json, SHAPE_ONLY, out);
}

static int parse_fixed_data(struct task_parser *p, json_t *fill, const char *file,
			    struct fixed_data *out)
{
	if (file && !(out->base64 = json_string_value(json_object_get(p->data, file))) &&
	    !p->task->cannot_run)
		return fail_input(p->err, "\"data\" lacks the content of '%s'", file);
	return parse_fill(p, fill, &out->fill);
}

static int parse_expectation(struct task_parser *p, struct task_arg *arg, json_t *json)
{
	const char *file = NULL;
	json_t *fill = NULL;
	const struct field fields[] = {
		{ "fill", FIELD_ANY, &fill, OPTIONAL },
		{ "file", FIELD_STRING, &file, OPTIONAL },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), p->err) < 0)
		return failure(p->err);
	if (!fill == !file)
		return fail_input(p->err, "give either \"fill\" or \"file\"");
	if (!task_arg_is_output(arg))
		return fail_input(p->err, "the argument is no output");
	return parse_fixed_data(p, fill, file, &arg->expected);
}

static int parse_checks(struct task_parser *p, struct task_arg *arg, json_t *expect,
			const char *measure)
{
	int found = measure ? name_index(measure_names, ARRAY_SIZE(measure_names), measure)
			    : ERROR_SCALED;

	if (found < 0)
		return fail_input(p->err,
				  "error: '%s' is none of scaled, absolute, relative and total",
				  measure);
	if (arg->is_constant && !task_arg_is_output(arg))
		return fail_input(p->err, "only an output can be \"constant\"");
	arg->measure = (enum error_measure)found;
	arg->states_tolerance = measure || arg->tolerance;
	return expect && parse_expectation(p, arg, expect) < 0 ? fail_at(p->err, "expect") : 0;
}

static int parse_content(struct task_parser *p, struct task_arg *arg, json_t *range, json_t *fill,
			 const char *file)
{
	int given = !!range + !!fill + !!file;

	if (given > 1)
		return fail_input(p->err, "give only one of \"range\", \"fill\" and \"file\"");
	if (range && json_array_size(range) != 2)
		return fail_input(p->err, "\"range\" must be [low, high]");
	if ((fill || file) && arg->access != ACCESS_READ && arg->access != ACCESS_READWRITE)
		return fail_input(p->err, "only a buffer that is read takes \"fill\" or \"file\"");
	if (task_parse_exprs(p, "range", range, SHAPE_ONLY, &arg->range) < 0)
		return failure(p->err);
	return parse_fixed_data(p, fill, file, &arg->input);
}

static int parse_access(struct task_arg *arg, bool scalar, bool sized, const char *access,
			struct error *err)
{
	int found = access ? name_index(access_names, ARRAY_SIZE(access_names), access) : -1;

	if (scalar == sized)
		return fail_input(
			err, "give either a \"value\", for a scalar, or a \"size\", for a buffer");
	if (scalar && access && found != ACCESS_READ)
		return fail_input(err,
				  "a scalar is passed by value, so its \"access\" cannot be '%s'",
				  access);
	if (!scalar && found < 0)
		return fail_input(err, "\"access\" must be read, write, readwrite or scratch%s%s",
				  access ? ", not " : "", access ? access : "");
	arg->access = scalar ? ACCESS_SCALAR : (enum access)found;
	return 0;
}

static int parse_tensor_map(struct task_parser *p, json_t *json, struct task_tensor_map *map)
{
	json_t *when = NULL, *sizes = NULL, *box = NULL;
	const struct field fields[] = {
		{ "when", FIELD_ANY, &when, OPTIONAL },
		{ "sizes", FIELD_ARRAY, &sizes, REQUIRED },
		{ "box", FIELD_ARRAY, &box, REQUIRED },
		{ "swizzle", FIELD_INTEGER, &map->swizzle_bytes, OPTIONAL },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), p->err) < 0)
		return failure(p->err);
	if (json_array_size(sizes) < 1 || json_array_size(sizes) > TENSOR_MAP_MAX_RANK ||
	    json_array_size(box) != json_array_size(sizes))
		return fail_input(p->err, "\"sizes\" and \"box\" must both list 1 to %d dimensions",
				  TENSOR_MAP_MAX_RANK);
	if (map->swizzle_bytes != 0 && map->swizzle_bytes != 32 && map->swizzle_bytes != 64 &&
	    map->swizzle_bytes != 128)
		return fail_input(p->err, "\"swizzle\" must be 0, 32, 64 or 128 bytes");
	if (task_parse_expr(p, "when", when, WITH_PARAMS, &map->when) < 0 ||
	    task_parse_exprs(p, "sizes", sizes, WITH_PARAMS, &map->sizes) < 0)
		return failure(p->err);
	return task_parse_exprs(p, "box", box, WITH_PARAMS, &map->box);
}

/* CUDA's other ways for an argument to reach a kernel. */
static int parse_delivery(struct task_parser *p, struct task_arg *arg, bool is_also_passed,
			  json_t *tensor_map)
{
	const struct backend_kind *kind = p->task->kind;

	if (arg->symbol && !kind->has_symbols)
		return refuse_field(p, "symbol");
	if (tensor_map && !kind->has_tensor_maps)
		return refuse_field(p, "tensor_map");
	if (arg->symbol && !backend_takes_name(kind, arg->symbol))
		return fail_input(p->err, "symbol: '%s' is not a variable's name", arg->symbol);
	if (arg->symbol && arg->access != ACCESS_SCALAR && arg->access != ACCESS_READ)
		return fail_input(p->err, "only what is read can be copied to a \"symbol\"");
	if (is_also_passed && !arg->symbol)
		return fail_input(p->err, "\"also_passed\" goes with a \"symbol\"");
	arg->is_passed = is_also_passed ||
			 !(arg->symbol || (arg->is_local && kind->has_dynamic_shared_memory));
	if (!tensor_map)
		return 0;
	if (arg->access == ACCESS_SCALAR || !arg->is_passed)
		return fail_input(p->err, "only a buffer that is passed can have a \"tensor_map\"");
	return parse_tensor_map(p, tensor_map, &arg->tensor_map) < 0 ? fail_at(p->err, "tensor_map")
								     : 0;
}

/* Outputs are compared between configs, unless the task has a verify. Inputs are shared. */
static int parse_size(struct task_parser *p, json_t *json, struct task_arg *arg)
{
	bool may_vary =
		arg->access == ACCESS_SCRATCH || (task_arg_is_output(arg) && p->task->verify_entry);

	if (task_parse_expr(p, "size", json, may_vary ? WITH_PARAMS : SHAPE_ONLY, &arg->size) < 0)
		return failure(p->err);
	if (arg->access == ACCESS_READWRITE && params_needed(arg->size) > 0 &&
	    p->task->init_entry && !fixed_data_is_given(&arg->input))
		return fail_input(
			p->err,
			"size: \"init\" runs once for all configs, and cannot fill a buffer whose "
			"size depends on them; give it a \"fill\", or the \"access\" write");
	return 0;
}

static int parse_arg(struct task_parser *p, json_t *json, struct task_arg *arg)
{
	json_t *value = NULL, *size = NULL, *range = NULL, *fill = NULL, *prepare = NULL;
	const char *access = NULL, *file = NULL, *measure = NULL;
	json_t *expect = NULL, *tolerance = p->tolerance, *when = NULL, *tensor_map = NULL;
	bool is_also_passed = false;
	const struct field fields[] = {
		{ "name", FIELD_STRING, &arg->name, REQUIRED },
		{ "type", FIELD_STRING, &arg->type, REQUIRED },
		{ "value", FIELD_ANY, &value, OPTIONAL },
		{ "size", FIELD_ANY, &size, OPTIONAL },
		{ "access", FIELD_STRING, &access, OPTIONAL },
		{ "range", FIELD_ARRAY, &range, OPTIONAL },
		{ "fill", FIELD_ANY, &fill, OPTIONAL },
		{ "file", FIELD_STRING, &file, OPTIONAL },
		{ "tolerance", FIELD_ANY, &tolerance, OPTIONAL },
		{ "when", FIELD_ANY, &when, OPTIONAL },
		{ "error", FIELD_STRING, &measure, OPTIONAL },
		{ "expect", FIELD_OBJECT, &expect, OPTIONAL },
		{ "constant", FIELD_BOOL, &arg->is_constant, OPTIONAL },
		{ "local", FIELD_BOOL, &arg->is_local, OPTIONAL },
		{ "prepare", FIELD_OBJECT, &prepare, OPTIONAL },
		{ "symbol", FIELD_STRING, &arg->symbol, OPTIONAL },
		{ "also_passed", FIELD_BOOL, &is_also_passed, OPTIONAL },
		{ "tensor_map", FIELD_OBJECT, &tensor_map, OPTIONAL },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), p->err) < 0)
		return failure(p->err);
	if (!is_identifier(arg->name))
		return fail_input(p->err, "'%s' is not a name that C allows", arg->name);
	if (task_find_dim(p->task, arg->type) < 0 && !dtype_find(arg->type, p->err))
		return failure(p->err);
	if (json_get_number(json, "tolerance") < 0 ||
	    json_get_number(p->task->definition, "tolerance") < 0)
		return fail_input(p->err, "\"tolerance\" cannot be negative");
	if (parse_access(arg, value, size, access, p->err) < 0 ||
	    task_parse_expr(p, "value", value, WITH_PARAMS, &arg->value) < 0 ||
	    task_parse_expr(p, "when", when, SHAPE_ONLY, &arg->when) < 0 ||
	    task_parse_expr(p, "tolerance", tolerance, WITH_PARAMS, &arg->tolerance) < 0 ||
	    parse_content(p, arg, range, fill, file) < 0 || parse_size(p, size, arg) < 0 ||
	    parse_checks(p, arg, expect, measure) < 0)
		return failure(p->err);
	if (when && task_arg_is_output(arg))
		return fail_input(p->err, "an output is always there, and takes no \"when\"");
	if (arg->is_local && arg->access != ACCESS_SCRATCH)
		return fail_input(p->err,
				  "only a buffer with \"access\": \"scratch\" can be local");
	if (prepare && arg->access != ACCESS_READ)
		return fail_input(p->err,
				  "only a buffer with \"access\": \"read\" can be prepared");
	if (prepare && parse_step(p, prepare, &arg->prepare, arg) < 0)
		return fail_at(p->err, "prepare");
	return parse_delivery(p, arg, is_also_passed, tensor_map);
}

int task_parse_args(struct task_parser *p, json_t *args)
{
	struct task *task = p->task;

	task->arg_count = json_array_size(args);
	if (task->arg_count > TASK_MAX_ARGS)
		return fail_input(p->err, "args: more than %d", TASK_MAX_ARGS);
	task->args = arena_alloc(&task->arena, task->arg_count, sizeof(*task->args));
	if (!task->args)
		return fail_memory(p->err);
	for (size_t i = 0; i < task->arg_count; i++) {
		json_t *json = json_array_get(args, i);

		if (parse_arg(p, json, &task->args[i]) < 0)
			return fail_at(p->err, "args[%zu] (%s)", i, json_get_string(json, "name"));
		for (size_t j = 0; j < i; j++)
			if (streq(task->args[j].name, task->args[i].name))
				return fail_input(p->err,
						  "args[%zu]: the name '%s' is already taken", i,
						  task->args[i].name);
	}
	return 0;
}
