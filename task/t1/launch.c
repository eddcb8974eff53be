#include "task/t1/launch.h"

#include <strings.h>

static const struct axis {
	const char *name, *divisors;
	const char *block_param; /* where Kernel Tuner looks for the block's size */
	int usual_block;	 /* and what it takes if there is no such parameter */
} axes[] = {
	{ "X", "GridDivX", "block_size_x", 256 },
	{ "Y", "GridDivY", "block_size_y", 1 },
	{ "Z", "GridDivZ", "block_size_z", 1 },
};

static json_t *problem_size(const struct t1 *t1)
{
	return json_get_present(t1->kernel, T1_PROBLEM_SIZE);
}

static json_t *local_size(const struct t1 *t1, const struct axis *axis)
{
	return json_get_present(json_get_present(t1->kernel, "LocalSize"), axis->name);
}

static bool has_block_param(const struct t1 *t1, const struct axis *axis)
{
	return json_object_get(json_object_get(t1->definition, "params"), axis->block_param);
}

/* Some fields are a list of expressions, or just one. */
static size_t item_count(const json_t *json)
{
	return json_is_array(json) ? json_array_size(json) : json != NULL;
}

static const json_t *item(const json_t *json, size_t index)
{
	return json_is_array(json) ? json_array_get(json, index) : index == 0 ? json : NULL;
}

/* False if LocalSize gives something other than a plain number. */
static bool find_fixed_block(const struct t1 *t1, const struct axis *axis, int64_t *out)
{
	const json_t *json = local_size(t1, axis);

	*out = json ? json_integer_value(json) : axis->usual_block;
	return json_is_string(json) ? parse_integer(json_string_value(json), out) : *out > 0;
}

void t1_add_macros(const struct t1 *t1, struct text *text)
{
	int64_t size;

	if (!problem_size(t1))
		return;
	text_add(text, "#define kernel_tuner 1\n");
	for (size_t i = 0; i < ARRAY_SIZE(axes); i++)
		if (!has_block_param(t1, &axes[i]) && find_fixed_block(t1, &axes[i], &size))
			text_printf(text, "#define %s %lld\n", axes[i].block_param,
				    (long long)size);
}

/* Adds @json as one factor of a product. Both tuners cut a fraction off. NULL stands for 1. */
static int add_factor(struct t1 *t1, const json_t *json, struct text *text)
{
	const struct expr *expr;

	if (!json) {
		text_add(text, "1");
		return 0;
	}
	if (t1_parse_expr(t1, json, &expr) < 0)
		return failure(t1->err);
	text_printf(text, is_identifier(expr->text) ? "%s" : "int(%s)", expr->text);
	return 0;
}

static int declare_problem_size(struct t1 *t1)
{
	const struct expr_scope scope = { t1->names, t1->name_count };
	struct expr_name name = { .name = T1_PROBLEM_SIZE, .slot = SLOT_SHORTHANDS };
	const json_t *json = problem_size(t1);
	autotext list = { 0 };

	if (!json)
		return 0;
	for (size_t i = 0; i < item_count(json); i++) {
		text_add(&list, i > 0 ? ", " : json_is_array(json) ? "[" : "");
		if (add_factor(t1, item(json, i), &list) < 0)
			return fail_at(t1->err, T1_PROBLEM_SIZE "[%zu]", i);
	}
	if (list.length == 0)
		return fail_input(t1->err, T1_PROBLEM_SIZE " is empty");
	text_add(&list, json_is_array(json) ? "]" : "");
	if (text_check(&list, t1->err) < 0 ||
	    expr_parse(&t1->arena, list.data, &scope, &name.meaning, t1->err) < 0)
		return failure(t1->err);
	t1->names[t1->name_count++] = name;
	t1_put(t1, t1->definition, "let", json_pack("{s:s}", name.name, list.data));
	return 0;
}

static int add_local(struct t1 *t1, const struct axis *axis, struct text *local)
{
	const json_t *json = local_size(t1, axis);

	if (json || !problem_size(t1))
		return add_factor(t1, json, local) < 0
			       ? fail_at(t1->err, "LocalSize: %s", axis->name)
			       : 0;
	if (has_block_param(t1, axis))
		text_add(local, axis->block_param);
	else
		text_printf(local, "%d", axis->usual_block);
	return 0;
}

static bool is_tuned(struct t1 *t1, const json_t *json)
{
	const struct expr *expr;

	return json && t1_parse_expr(t1, json, &expr) == 0 && params_needed(expr) > 0;
}

static int add_divisor(struct t1 *t1, const struct axis *axis, const char *local, struct text *text)
{
	const json_t *divisors = json_get_present(t1->kernel, axis->divisors);

	if (item_count(divisors) == 0)
		text_add(text, has_block_param(t1, axis)	    ? axis->block_param
			       : is_tuned(t1, local_size(t1, axis)) ? local
								    : "1");
	for (size_t i = 0; i < item_count(divisors); i++) {
		text_add(text, i > 0 ? " * " : "");
		if (add_factor(t1, item(divisors, i), text) < 0)
			return fail_at(t1->err, "%s[%zu]", axis->divisors, i);
	}
	return 0;
}

/* Enough whole blocks to cover the problem. */
static int add_derived_global(struct t1 *t1, size_t dim, const char *local, struct text *global)
{
	text_add(global, "ceil(");
	if (add_factor(t1, item(problem_size(t1), dim), global) < 0)
		return failure(t1->err);
	text_add(global, " / (");
	if (add_divisor(t1, &axes[dim], local, global) < 0)
		return failure(t1->err);
	text_printf(global, ")) * %s", local);
	return 0;
}

static int add_given_global(struct t1 *t1, size_t dim, const char *local, struct text *global)
{
	const char *type = t1->kind->language;
	json_t *sizes = NULL;
	const struct field fields[] = {
		{ "GlobalSize", FIELD_OBJECT, &sizes, REQUIRED },
		{ "GlobalSizeType", FIELD_STRING, &type, OPTIONAL },
	};

	if (json_pick_fields(t1->kernel, fields, ARRAY_SIZE(fields), t1->err) < 0)
		return failure(t1->err);
	if (dim == 0 && !json_get_present(sizes, axes[dim].name))
		return fail_input(t1->err, "GlobalSize: \"X\" is missing");
	if (add_factor(t1, json_get_present(sizes, axes[dim].name), global) < 0)
		return fail_at(t1->err, "GlobalSize: %s", axes[dim].name);
	if (strcasecmp(type, "CUDA") == 0 || strcasecmp(type, "Vulkan") == 0)
		text_printf(global, " * %s", local);
	else if (strcasecmp(type, "OpenCL") != 0)
		return fail_input(t1->err,
				  "GlobalSizeType: '%s' is none of OpenCL, CUDA and Vulkan", type);
	return 0;
}

int t1_translate_launch(struct t1 *t1)
{
	autojson *globals = json_array();
	autojson *locals = json_array();
	json_t *sizes = NULL;
	const struct field field = { "LocalSize", FIELD_OBJECT, &sizes, OPTIONAL };

	if (declare_problem_size(t1) < 0)
		return failure(t1->err);
	if (t1->kind->is_host)
		return 0;
	if (json_pick_fields(t1->kernel, &field, 1, t1->err) < 0)
		return failure(t1->err);
	for (size_t dim = 0; dim < ARRAY_SIZE(axes); dim++) {
		autotext global = { 0 };
		autotext local = { 0 };

		if (add_local(t1, &axes[dim], &local) < 0 ||
		    (problem_size(t1) ? add_derived_global : add_given_global)(
			    t1, dim, text_string(&local), &global) < 0)
			return failure(t1->err);
		t1_push(t1, globals, json_of_text(&global));
		t1_push(t1, locals, json_of_text(&local));
	}
	t1_put(t1, t1->definition, "global", STEAL(globals));
	if (sizes || problem_size(t1) || !t1->kind->chooses_local_size)
		t1_put(t1, t1->definition, "local", STEAL(locals));
	return 0;
}
