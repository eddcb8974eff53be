/* The operators that write at indices. */
#include "graph/onnx/lower/scatters.h"

#include "graph/onnx/lower/gathers.h"
#include "graph/ops/pick.h"

struct tensor *scattered(struct lowering *l, const struct function *combine, struct tensor *x,
			 size_t axis, struct tensor *indices, struct tensor *updates)
{
	const struct array wanted = { x->array.type, picked_extent(l, x, axis, indices), NULL };
	struct pick_params *params;

	require(l, array_same_form(&updates->array, &wanted), "its updates do not fit %s",
		tensor_format(x).string);
	x = operation(l, &scatter_op, &params, x->array.type, x->array.extent,
		      TENSORS(x, indices, updates));
	params->axis = axis;
	params->combine = combine;
	return x;
}

/* NULL on failure. */
static const struct function *read_reduction(struct lowering *l, struct error *err)
{
	static const char *const names[] = { "none", "add", "mul", "max", "min", "mean" };
	static const struct function *const functions[] = { &fn_second, &fn_add, &fn_mul, &fn_max,
							    &fn_min };
	int choice = read_choice(l, "reduction", names, ARRAY_SIZE(names), err);

	if (choice < 0)
		return NULL;
	if (choice == ARRAY_SIZE(functions)) {
		(void)fail_unsupported(err, "its reduction is %s", names[choice]);
		return NULL;
	}
	return functions[choice] == &fn_add && l->x->type == BOOLEAN ? &fn_or : functions[choice];
}

/* Along the other axes, the indices may cover only the start of the data. */
static struct tensor *scattered_elements(struct lowering *l, const struct function *combine,
					 struct tensor *x, size_t axis)
{
	struct tensor *indices = input_of(l, 1), *head;

	for (size_t i = 0; i < rank_of(x) && !l->has_failed; i++) {
		int64_t covered = size_of(indices, i);

		if (i == axis || covered == size_of(x, i))
			continue;
		head = scattered_elements(l, combine, sliced(l, x, i, 0, covered), axis);
		return joined(l, i,
			      TENSORS(head, sliced(l, x, i, covered, size_of(x, i) - covered)));
	}
	return scattered(l, combine, x, axis, extended(l, indices, 1), input_of(l, 2));
}

static int lower_scatter_elements(struct lowering *l, struct error *err)
{
	const struct function *combine = read_reduction(l, err);
	size_t axis;

	if (!combine || read_axis(l, 0, &axis, err) < 0)
		return failure(err);
	return become(l, scattered_elements(l, combine, input_of(l, 0), axis), err);
}

static int lower_scatter_nd(struct lowering *l, struct error *err)
{
	const struct function *combine = read_reduction(l, err);
	struct tensor *x = input_of(l, 0), *updates = input_of(l, 2);
	struct extent extent;
	struct tensor *indices = listed_indices(l, x, input_of(l, 1), 0, &extent);

	if (!combine)
		return failure(err);
	require(l, extent_equal(&updates->array.extent, &extent), "'%s' is %s, and must be %s",
		updates->name, extent_format(&updates->array.extent).string,
		extent_format(&extent).string);
	updates = reshaped(l, updates, picked_extent(l, x, 0, indices));
	return become(l, scattered(l, combine, x, 0, indices, updates), err);
}

static int lower_tensor_scatter(struct lowering *l, struct error *err)
{
	static const char *const modes[] = { "linear", "circular" };
	int wraps = read_choice(l, "mode", modes, ARRAY_SIZE(modes), err);
	struct tensor *x = input_of(l, 0), *updates = input_of(l, 1), *starts, *indices;
	size_t axis;

	if (wraps < 0 || read_axis(l, -2, &axis, err) < 0)
		return failure(err);
	starts = input_of(l, 2) ? input_of(l, 2) : filled(l, INT64, EXTENT(1), 0);
	indices = apply(l, &fn_add, extended(l, starts, rank_of(x) - 1),
			positions(l, size_of(updates, axis), rank_of(x) - 1 - axis));
	if (wraps)
		indices = apply(l, &fn_modulo, indices, integer(l, size_of(x, axis)));
	return become(l, scattered(l, &fn_second, x, axis, extended(l, indices, 1), updates), err);
}

const struct onnx_operator scatters_operators[] = {
	{ "Scatter", lower_scatter_elements, 3, 3, 1, " axis", NULL },
	{ "ScatterElements", lower_scatter_elements, 3, 3, 1, " axis reduction", NULL },
	{ "ScatterND", lower_scatter_nd, 3, 3, 1, " reduction", NULL },
	{ "TensorScatter", lower_tensor_scatter, 2, 3, 1, " axis mode", NULL },
	{ 0 },
};
