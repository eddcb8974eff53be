#include "cli/source/selection.h"

#include <inttypes.h>

#include "base/memory.h"
#include "cli/source/calls.h"
#include "cli/source/options.h"
#include "task/source/fixed_sizes.h"
#include "task/target/host.h"
#include "task/target/parse.h"
#include "task/workload/range_geometry.h"

/* The work on one machine's answer. */
struct machine_selection {
	struct selection *selection;
	const struct machine_answer *answer;
	const struct target *target;
	const struct instruction_set *set;
	size_t first_variant;
	struct text *body; /* of the function that picks */
	struct error *err;
};

static const char *axis_name(const struct selection_request *request, size_t axis)
{
	return request->shape->task->dims[request->range->axes[axis].dim].name;
}

/* So each of its sizes has variants of its own. */
static bool is_compiled_in(const struct selection_request *request, size_t axis)
{
	const struct range alone = { { request->range->axes[axis] }, 1 };

	return alone.axes[0].count > 0 && !range_shares_builds(&alone, request->shape);
}

static bool is_unknown(const struct selection *selection, size_t axis)
{
	return selection->unknown[SLOT_DIMS + selection->request->range->axes[axis].dim];
}

static void name_sizes(struct selection *out)
{
	for (size_t i = 0; i < out->request->range->axis_count; i++) {
		autofree char *name = format_string("autotune_%s", axis_name(out->request, i));

		if (!is_compiled_in(out->request, i))
			out->unknown[SLOT_DIMS + out->request->range->axes[i].dim] =
				xarena_strdup(&out->arena, name);
		text_printf(&out->parameters, "%slong long %s", i > 0 ? ", " : "", name);
		text_add_item(&out->operands, name);
	}
}

static void start_function(struct selection *selection, const char *name, size_t number)
{
	text_printf(&selection->code, "\nstatic int %s_%s%.0zu(%s)\n{\n", selection->name, name,
		    number, selection->parameters.data ? selection->parameters.data : "void");
	for (size_t i = 0; i < selection->request->range->axis_count; i++)
		text_printf(&selection->code, "\t(void)autotune_%s;\n",
			    axis_name(selection->request, i));
}

/* Leaves out one that always holds. */
static void add_condition(struct text *all, struct text *condition)
{
	if (!streq(condition->data, "1"))
		text_printf(all, "%s%s", all->length > 0 ? " &&\n\t\t   " : "", condition->data);
	text_free(condition);
}

/* One that reads no unknown size held where the config was looked up, with more facts than here. */
static bool reads_unknown(const struct selection *selection, const struct expr *expr)
{
	for (size_t i = 0; expr && i < expr->read_count; i++)
		if (selection->unknown[expr->reads[i]])
			return true;
	return false;
}

static int add_conditions(struct text *all, const struct selection *selection, size_t variant,
			  struct error *err)
{
	const struct task *task = selection->request->shape->task;
	const struct exprs *const lists[] = { &task->requires, &task->constraints };
	const struct c_scope scope = selection_scope(selection, variant);
	autotext one = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (size_t j = 0; j < lists[i]->count; j++) {
			if (!reads_unknown(selection, lists[i]->items[j]))
				continue;
			if (text_add_c_truth(&one, lists[i]->items[j], scope, err) < 0)
				return failure(err);
			add_condition(all, &one);
		}
	for (size_t i = 0; i < task->param_count; i++) {
		if (!reads_unknown(selection, task->params[i].values))
			continue;
		if (text_add_c_membership(&one, scope.slots[SLOT_PARAMS + i],
					  task->params[i].values, scope, err) < 0)
			return failure(err);
		add_condition(all, &one);
	}
	return 0;
}

/* Defines NAME_fitsN(), unless the variant fits all sizes. */
static int add_fit_test(struct selection *selection, size_t variant, struct error *err)
{
	const struct range *range = selection->request->range;
	struct selected_variant *selected = selection->variants[variant];
	autotext all = { 0 };

	for (size_t i = 0; i < range->axis_count; i++)
		if (!is_unknown(selection, i))
			text_printf(&all, "%sautotune_%s == %" PRId64, all.length > 0 ? " && " : "",
				    axis_name(selection->request, i),
				    selected->shape.values[range->axes[i].dim].integer);
	if (add_conditions(&all, selection, variant, err) < 0)
		return fail_at(err, "the dispatcher must test the task's conditions");
	selected->always_fits = all.length == 0;
	if (selected->always_fits)
		return 0;
	start_function(selection, "fits", variant + 1);
	text_printf(&selection->code,
		    "\tint failed = 0;\n\tint fits = %s;\n\n\treturn fits && !failed;\n}\n",
		    all.data);
	return 0;
}

static bool is_same_build(const struct selection *selection, const struct selected_variant *one,
			  const struct shape *shape, const json_t *config)
{
	for (size_t i = 0; i < shape->task->dim_count; i++)
		if (!selection->unknown[SLOT_DIMS + i] &&
		    !value_equal(one->shape.values[i], shape->values[i]))
			return false;
	return json_equal(one->variant.config, config);
}

static json_t *hold(struct selection *selection, json_t *json)
{
	json_array_append_new(selection->held, json);
	return json;
}

static int add_variant(const struct machine_selection *m, const struct shape *shape, json_t *config)
{
	struct selection *selection = m->selection;
	const struct task *task = shape->task;
	struct selected_variant *added = xarena_alloc(&selection->arena, 1, sizeof(*added));
	json_t *options = hold(selection, task_options_list(task, config));
	json_t *prefix = json_sprintf("%s_v%zu_", selection->name, selection->count + 1);

	if (m->set)
		instruction_set_add_options(m->set, options);
	added->shape = *shape;
	added->set = m->set;
	added->variant = (struct variant){ .shape = &added->shape,
					   .config = hold(selection, json_incref(config)),
					   .options = options,
					   .target = m->answer->target,
					   .prefix = json_string_value(hold(selection, prefix)),
					   .compiler = selection->request->compiler,
					   .is_dispatched = true };
	shape_bind(shape, m->target, added->slots);
	for (size_t i = 0; i < task->param_count; i++)
		if (!value_from_json(json_object_get(config, task->params[i].name),
				     &added->slots[SLOT_PARAMS + i]))
			return fail_input(m->err, "the config lacks %s", task->params[i].name);
	array_grow(&selection->variants, &selection->capacity, selection->count, sizeof(void *));
	selection->variants[selection->count++] = added;
	return add_fit_test(selection, selection->count - 1, m->err);
}

/* Returns true if the code that follows cannot be reached. */
static bool add_try(const struct machine_selection *m, size_t variant, const char *indent)
{
	const struct selection *selection = m->selection;
	bool always_fits = selection->variants[variant]->always_fits;

	if (!always_fits)
		text_printf(m->body, "%sif (%s_fits%zu(%s))\n\t", indent, selection->name,
			    variant + 1, text_string(&selection->operands));
	text_printf(m->body, "%sreturn %zu;\n", indent, variant + 1);
	return always_fits;
}

/* 1 if the config fits all sizes. */
static int try_config(const struct machine_selection *m, const struct shape *shape, json_t *config,
		      const char *indent)
{
	const struct selection *selection = m->selection;
	size_t at = m->first_variant;

	while (at < selection->count &&
	       !is_same_build(selection, selection->variants[at], shape, config))
		at++;
	if (at == selection->count && add_variant(m, shape, config) < 0)
		return failure(m->err);
	return add_try(m, at, indent);
}

/* The regions at the edges reach on for ever, and one of a list back to the size before it. */
static void add_box_test(const struct machine_selection *m, const struct range_box *box)
{
	const struct selection_request *request = m->selection->request;
	autotext test = { 0 };

	for (size_t i = 0; i < request->range->axis_count; i++) {
		const struct range_axis *axis = &request->range->axes[i];

		if (box->from.at[i] > axis->from)
			text_printf(&test, " && autotune_%s > %" PRId64, axis_name(request, i),
				    axis_floor(axis, box->from.at[i] - 1));
		if (box->to.at[i] < axis->to)
			text_printf(&test, " && autotune_%s <= %" PRId64, axis_name(request, i),
				    box->to.at[i]);
	}
	text_printf(m->body, "\t\tif (%s) {\n", test.data ? test.data + strlen(" && ") : "1");
}

/* A default may be an expression, which at an odd size gives a config that fits most sizes. */
static int try_default(const struct machine_selection *m, const struct range_box *box)
{
	const struct selection_request *request = m->selection->request;
	const struct ranged_shape shapes = { request->range, request->shape, .target = m->target };
	autoworkload *workload = NULL;
	struct range_point point;
	struct config usual;
	struct error ignored;

	if (!request->shape->task->has_default ||
	    range_find_middle(shapes, box, GRAIN_ODD, &point, &ignored) < 0 ||
	    range_workload_new(shapes, point, &workload, &ignored) < 0 ||
	    workload_default(workload, &usual, &ignored) < 0)
		return 0;
	return try_config(m, &workload->shape, hold(m->selection, config_to_json(workload, &usual)),
			  "\t\t\t");
}

/* For a @box in which only unknown sizes vary. */
static int try_region(const struct machine_selection *m, const struct region *region,
		      const struct range_box *box)
{
	const struct selection_request *request = m->selection->request;
	const struct ranged_shape shapes = { request->range, request->shape, .target = m->target };
	struct range_point point = box->from;
	bool has_unknown = false;
	struct shape shape;
	json_t *config;
	int status = 0;

	if (!range_find_valid(shapes, box, &point))
		return 0;
	shape = range_shape_at(request->range, request->shape, point);
	for (size_t i = 0; i < request->range->axis_count; i++)
		has_unknown |= is_unknown(m->selection, i);
	for (size_t i = 0;
	     status == 0 && (i == 0 || has_unknown) && (config = region_config_at(region, i)); i++)
		status = try_config(m, &shape, config, "\t\t\t");
	if (status == 0 && has_unknown && !region->is_exclusive)
		status = try_default(m, box);
	return MIN(status, 0);
}

/* Goes through the sizes of the axes from @axis on that are compiled in. */
static int try_each_build(const struct machine_selection *m, const struct region *region,
			  struct range_box box, size_t axis)
{
	const struct range *range = m->selection->request->range;

	if (axis == range->axis_count)
		return try_region(m, region, &box);
	if (is_unknown(m->selection, axis))
		return try_each_build(m, region, box, axis + 1);
	for (size_t i = 0; i < range->axes[axis].count; i++) {
		box.from.at[axis] = box.to.at[axis] = range->axes[axis].list[i];
		if (box.to.at[axis] >= region->box.from.at[axis] &&
		    box.to.at[axis] <= region->box.to.at[axis] &&
		    try_each_build(m, region, box, axis + 1) < 0)
			return failure(m->err);
	}
	return 0;
}

static int add_machine(struct machine_selection *m)
{
	const struct regions *regions = m->answer->regions;
	const struct region whole = { .box = range_bounds(m->selection->request->range),
				      .config = m->answer->config };

	m->first_variant = m->selection->count;
	text_add(m->body, "\tif (");
	text_add_instruction_set_test(
		m->body, m->set ? m->set : &instruction_sets[INSTRUCTION_SET_COUNT - 1]);
	text_add(m->body, ") {\n");
	for (size_t i = 0; i < (regions ? regions->count : 1); i++) {
		const struct region *region = regions ? &regions->items[i] : &whole;

		add_box_test(m, &region->box);
		if (try_each_build(m, region, region->box, 0) < 0)
			return failure(m->err);
		text_add(m->body, region->is_exclusive ? "\t\t\treturn 0;\n\t\t}\n" : "\t\t}\n");
	}
	/* Where no config of the region fits, any that does is better than none. */
	for (size_t i = m->first_variant; i < m->selection->count; i++)
		if (add_try(m, i, "\t\t"))
			break;
	text_add(m->body, "\t}\n");
	return 0;
}

/* Only the one for @wanted, if there are several. */
static int add_machines(struct selection *selection, const struct instruction_set *wanted,
			struct text *body, struct error *err)
{
	const struct selection_request *request = selection->request;
	const char *earlier = NULL;
	autotext host = { 0 };

	text_add_host_isa(&host);
	for (size_t i = 0; i < request->answer_count; i++) {
		struct machine_selection m = { selection, &request->answers[i], .body = body,
					       .err = err };
		const char *text = m.answer->target ? m.answer->target : host.data;
		autotarget *target = NULL;

		if (target_parse(text, &target, err) < 0 ||
		    (wanted && instruction_set_of(target, &m.set, err) < 0))
			return failure(err);
		if (m.set != wanted)
			continue;
		if (earlier)
			return fail_input(err, "'%s' and '%s' both have %s, so give only one",
					  earlier, text, m.set ? m.set->name : "");
		earlier = text;
		m.target = target;
		if (add_machine(&m) < 0)
			return failure(err);
	}
	return 0;
}

/* A variant is printed with the calls and the threads of one shape. */
static int check_calls_are_fixed(const struct selection *selection, struct error *err)
{
	const struct task *task = selection->request->shape->task;
	bool varies = task->kind->is_host && reads_unknown(selection, task->threads);

	for (size_t i = 0; i < task->arg_count; i++)
		varies |= reads_unknown(selection, task->args[i].when) ||
			  reads_unknown(selection, task->args[i].prepare.when);
	for (size_t i = 0; task->kind->is_host && i < task->launch_count; i++)
		varies |= reads_unknown(selection, task->launches[i].when);
	return varies ? fail_input(err, "a \"when\" or \"threads\" that depends on a size with a "
					"range cannot be shipped; make it a parameter")
		      : 0;
}

int selection_make(const struct selection_request *request, struct selection *out,
		   struct error *err)
{
	const struct task *task = request->shape->task;
	autofree char *entry = NULL;
	bool has_several = request->answer_count > 1;
	autotext body = { 0 };

	if (task_check_source(task, err) < 0)
		return failure(err);
	entry = entry_c_name(task->launches[task->launch_count - 1].entry);
	out->request = request;
	out->held = json_array();
	out->name = format_string("%s%s", request->prefix ? request->prefix : "", entry);
	name_sizes(out);
	if (check_calls_are_fixed(out, err) < 0)
		return failure(err);
	text_add(&out->code, expr_c_functions);
	for (size_t i = 0; i < (has_several ? INSTRUCTION_SET_COUNT : 1); i++)
		if (add_machines(out, has_several ? &instruction_sets[i] : NULL, &body, err) < 0)
			return failure(err);
	if (out->count == 0)
		return fail_input(err, "no size of the range meets the task's \"requires\"");
	start_function(out, "pick", 0);
	text_printf(&out->code, "%s%s\treturn 0;\n}\n",
		    has_several ? "\t__builtin_cpu_init();\n" : "", body.data);
	return 0;
}

void selection_free(struct selection *selection)
{
	free(selection->variants);
	free(selection->name);
	text_free(&selection->parameters);
	text_free(&selection->operands);
	text_free(&selection->code);
	arena_free(&selection->arena);
	json_decref(selection->held);
}
