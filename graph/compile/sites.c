#include "graph/compile/sites.h"

#include "base/memory.h"
#include "graph/ops/conv.h"

/*
 * Each class of m has one workload, whatever the range, so that models share what was tuned. The
 * classes part where the best tiles and loop orders usually do.
 */
static const struct {
	int64_t most, typical;
} row_classes[] = { { 1, 1 }, { 32, 24 }, { 160, 96 }, { 0, 384 } };

_Static_assert(2 * ARRAY_SIZE(row_classes) <= MAX_SITE_VARIANTS,
	       "each may be split among threads too");

/*
 * @seen has, by the name of a node's result, its numbers by name, each as its least and its most.
 * That is judged over all forms, since a node must pack its weights in the same way in each.
 */
static void note_numbers(json_t *seen, const struct form *form, const struct traced_step *step)
{
	const char *result = step->node->outputs[0]->name, *name;
	json_t *values = json_object_get(seen, result), *number;

	if (!values)
		json_object_set_new_nocheck(seen, result, values = json_object());
	json_object_foreach(step->numbers, name, number) {
		const struct column *column = form_column(form, (size_t)json_integer_value(number));
		json_int_t least = column->first, most = column->first;

		if (json_object_get(values, name))
			json_unpack(json_object_get(values, name), "[I, I]", &least, &most);
		for (size_t row = 0; row < form->row_count; row++) {
			least = MIN(least, column_value(column, row));
			most = MAX(most, column_value(column, row));
		}
		json_object_set_new(values, name, json_pack("[I, I]", least, most));
	}
}

/* A new object: the most of each of the step's numbers that vary. */
static json_t *varying_numbers(const struct traced_step *step, json_t *seen)
{
	json_t *varying = json_object(), *range;
	const char *name;

	json_object_foreach(json_object_get(seen, step->node->outputs[0]->name), name, range)
		if (json_object_get(step->numbers, name) &&
		    !json_equal(json_array_get(range, 0), json_array_get(range, 1)))
			json_object_set(varying, name, json_array_get(range, 1));
	return varying;
}

static enum site_kind kind_of(const struct traced_step *step, json_t *varying)
{
	bool is_convolution = step->node->op == &conv_op;

	if (!step->task)
		return SITE_GENERATED;
	if (json_object_size(varying) == 0)
		return SITE_TASK;
	if (node_task(step->node)->takes_open_sizes)
		return SITE_TASK_OPEN_SIZES;
	if (json_object_size(varying) == 1 && json_object_get(varying, is_convolution ? "n" : "m"))
		return is_convolution ? SITE_TASK_EACH_IMAGE : SITE_TASK_OPEN_ROWS;
	return is_convolution ? SITE_OPEN_CONVOLUTION : SITE_OPEN_PRODUCT;
}

/* Takes @changes to the step's shape over. */
static int add_variant(struct compiled_model *model, struct site *site, json_t *changes,
		       int64_t most_rows, struct error *err)
{
	struct variant *variant = &site->variants[site->variant_count++];
	autojson *shape = json_copy(site->step->shape);

	json_object_update_new(shape, changes);
	shape_set_threads(shape, model->runtime->threads);
	variant->most_rows = most_rows;
	return layers_add(model->layers, site->step->node, site->step->task, shape, model->target,
			  &variant->layer, err);
}

static bool has_rows_in(const struct site *site, int64_t above, int64_t most)
{
	const struct column *m = form_column(site->form, step_number(site->step, "m"));

	for (size_t row = 0; row < site->form->row_count; row++)
		if (column_value(m, row) > above && (most == 0 || column_value(m, row) <= most))
			return true;
	return false;
}

static int add_row_classes(struct compiled_model *model, struct site *site, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(row_classes); i++)
		if (has_rows_in(site, i > 0 ? row_classes[i - 1].most : 0, row_classes[i].most) &&
		    add_variant(model, site,
				json_pack("{s:I, s:b}", "m", (json_int_t)row_classes[i].typical,
					  "open_m", true),
				row_classes[i].most, err) < 0)
			return failure(err);
	return 0;
}

static int check_weights(const struct site *site, json_t *varying, struct error *err)
{
	static const char *const names[] = { "n", "k", "c", "r", "s", "groups" };

	/* A convolution's n counts its images. */
	for (size_t i = site->step->node->op == &conv_op; i < ARRAY_SIZE(names); i++)
		if (json_object_get(varying, names[i]))
			return fail_input(err, "the shape of its filters cannot stay open");
	return 0;
}

static int add_largest(struct compiled_model *model, struct site *site, json_t *varying,
		       struct error *err)
{
	json_t *largest;

	if (product_is_quantised(site->step->node) && check_weights(site, varying, err) < 0)
		return failure(err);
	largest = json_copy(site->step->shape);
	json_object_update_existing(largest, varying);
	return add_variant(model, site, largest, 0, err);
}

static int find_variants(struct compiled_model *model, struct site *site, json_t *varying,
			 struct error *err)
{
	switch (site->kind) {
	case SITE_TASK:
		return add_variant(model, site, json_object(), 0, err);
	case SITE_TASK_EACH_IMAGE:
		return add_variant(model, site, json_pack("{s:i}", "n", 1), 0, err);
	case SITE_TASK_OPEN_ROWS:
		return add_row_classes(model, site, err);
	case SITE_TASK_OPEN_SIZES:
		return add_largest(model, site, varying, err);
	default:
		site->variant_count = 1;
		return site->kind == SITE_OPEN_CONVOLUTION ? check_weights(site, varying, err) : 0;
	}
}

int model_find_sites(struct compiled_model *model, struct error *err)
{
	const struct form *forms = model->forms.items, *end = forms + model->forms.count;
	autojson *seen = json_object();
	size_t count = 0;

	for (const struct form *form = forms; form < end; form++)
		count += form->trace->step_count;
	/* Even with no layers, loops over them must have an array to start from. */
	array_grow(&model->layers->items, &model->layers->capacity, 0, sizeof(struct layer));
	model->sites = xarena_alloc(&model->arena, count, sizeof(*model->sites));
	for (const struct form *form = forms; form < end; form++) {
		for (size_t i = 0; i < form->trace->step_count; i++) {
			const struct traced_step *step = &form->trace->steps[i];

			model->sites[model->site_count++] =
				(struct site){ .form = form, .step = step };
			if (step->task)
				note_numbers(seen, form, step);
		}
	}
	for (struct site *site = model->sites; site < model->sites + count; site++) {
		autojson *varying = varying_numbers(site->step, seen);

		site->kind = kind_of(site->step, varying);
		if (find_variants(model, site, varying, err) < 0)
			return fail_in_node(err, site->step->node);
	}
	return 0;
}
