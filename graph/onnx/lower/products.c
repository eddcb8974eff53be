#include "graph/onnx/lower/products.h"

#include "graph/ops/matmul.h"
#include "graph/ops/view.h"

static struct extent batch_of(const struct extent *extent)
{
	struct extent batch = *extent;

	batch.rank -= 2;
	return batch;
}

static int expand_to_batch(struct lowering *lowering, size_t index, const struct extent *batch,
			   struct error *err)
{
	struct tensor **input = &lowering->node->inputs[index];
	const struct extent *from = &(*input)->array.extent;
	struct extent extent = *batch;
	struct view_params view;

	extent.dims[extent.rank++] = from->dims[from->rank - 2];
	extent.dims[extent.rank++] = from->dims[from->rank - 1];
	if (extent_check(&extent, err) < 0)
		return failure(err);
	view = view_of_broadcast(from, &extent);
	if (extent_count(&extent) == extent_count(from))
		reshape_input(lowering, index, &extent);
	else
		*input = view_add(lowering->graph, lowering->node, *input, &view, &extent);
	return 0;
}

/* Both inputs have two axes or more. */
static int become_product(struct lowering *lowering, bool transposes_a, bool transposes_b,
			  struct error *err)
{
	struct node *node = lowering->node;
	struct matmul_params *params = set_op(lowering, &matmul_op);
	struct tensor *inputs[PRODUCT_INPUTS] = { node->inputs[0], node->inputs[1] };
	const struct extent *a = &inputs[0]->array.extent, *b = &inputs[1]->array.extent;
	struct extent extent = batch_of(a), batch_b = batch_of(b);

	params->transposes_a = transposes_a;
	params->transposes_b = transposes_b;

	if (need_numbers(inputs[0], err) < 0 || need_one_type(node, 0, err) < 0)
		return failure(err);
	if (a->dims[a->rank - 1 - transposes_a] != b->dims[b->rank - 2 + transposes_b] ||
	    !extent_broadcast(&extent, &batch_b))
		return fail_input(err, "%s%s cannot be multiplied by %s%s", extent_format(a).string,
				  transposes_a ? ", transposed," : "", extent_format(b).string,
				  transposes_b ? ", transposed" : "");
	if (extent_count(&batch_b) == 1 && !(transposes_a && a->rank > 2))
		batch_b.rank = 0;
	else
		batch_b = extent;
	node_set_inputs(lowering->graph, node, inputs, PRODUCT_INPUTS);
	if (expand_to_batch(lowering, 0, &extent, err) < 0 ||
	    expand_to_batch(lowering, 1, &batch_b, err) < 0)
		return failure(err);
	extent.dims[extent.rank++] = a->dims[a->rank - 2 + transposes_a];
	extent.dims[extent.rank++] = b->dims[b->rank - 1 - transposes_b];
	return set_result(lowering, PRODUCT_INPUTS, inputs[0]->array.type, &extent, err);
}

int lower_matmul(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct extent a = node->inputs[0]->array.extent, b = node->inputs[1]->array.extent, extent;

	if (need_rank(node->inputs[0], 1, MAX_RANK, err) < 0 ||
	    need_rank(node->inputs[1], 1, MAX_RANK, err) < 0)
		return failure(err);
	if (a.rank == 1)
		reshape_input(lowering, 0, &(struct extent){ 2, { 1, a.dims[0] } });
	if (b.rank == 1)
		reshape_input(lowering, 1, &(struct extent){ 2, { b.dims[0], 1 } });
	if (become_product(lowering, false, false, err) < 0)
		return failure(err);
	extent = node->outputs[0]->array.extent;
	if (a.rank == 1)
		extent.dims[extent.rank - 2] = extent.dims[extent.rank - 1];
	extent.rank -= (a.rank == 1) + (b.rank == 1);
	return reshape_result(lowering, &extent, err);
}

static int lower_transposed_product(struct lowering *l, struct error *err)
{
	return become_product(l, read_flag(l, "transA", false), read_flag(l, "transB", false), err);
}

/* Fusion gives these parts back to the product, so they go by their own names. */
static struct tensor *named(struct lowering *l, struct tensor *result, const char *type)
{
	if (!l->has_failed)
		result->producer->type = type;
	return result;
}

static struct tensor *scaled(struct lowering *l, struct tensor *x, float factor)
{
	return factor == 1 ? x : named(l, with_number(l, &fn_mul, x, factor), "Mul");
}

static int lower_gemm(struct lowering *l, struct error *err)
{
	struct tensor *a = input_of(l, 0), *addend = input_of(l, 2), *y;
	float alpha = read_float(l, "alpha", 1), beta = read_float(l, "beta", 1);
	bool is_vector = rank_of(a) == 1;

	if (need_rank(a, 1, MAX_RANK, err) < 0 || need_rank(input_of(l, 1), 2, 2, err) < 0 ||
	    ((alpha != 1 || (beta != 1 && beta != 0)) && need_real(a, err) < 0))
		return failure(err);
	if (is_vector)
		a = merged(l, a, read_flag(l, "transA", false), 0);
	y = lowered(l, lower_transposed_product, TENSORS(a, input_of(l, 1)));
	y = scaled(l, squeezed(l, y, is_vector), alpha);
	if (!addend || beta == 0)
		return become(l, y, err);
	if (need_broadcast_to(addend, &y->array.extent, err) < 0)
		return failure(err);
	return become(l, named(l, apply(l, &fn_add, y, scaled(l, addend, beta)), "Add"), err);
}

const struct onnx_operator products_operators[] = {
	{ "Gemm", lower_gemm, 2, 3, 1, " alpha beta broadcast transA transB", NULL },
	{ "MatMul", lower_matmul, 2, 2, 1, "", NULL },
	{ 0 },
};
