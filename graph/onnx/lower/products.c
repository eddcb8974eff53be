/* Matrix products. */
#include "graph/onnx/lower/lowering.h"
#include "graph/ops/map.h"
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
	if (extent_count(&batch_b) == 1)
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

static int lower_matmul(struct lowering *lowering, struct error *err)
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

/* Applies @function to what the node gives so far, and @other. */
static void follow_with(struct lowering *lowering, const struct function *function,
			const char *type, struct tensor *other)
{
	struct node *node = lowering->node;

	move_work_ahead(lowering);
	node->type = type;
	node_set_function(lowering->graph, node, function, lowering->x->type);
	node_set_inputs(lowering->graph, node, (struct tensor *[]){ node->inputs[0], other }, 2);
}

static int add_addend(struct lowering *lowering, struct tensor *addend, float beta,
		      struct error *err)
{
	struct tensor *factors[2] = { addend };

	if (need_broadcast_to(addend, &lowering->node->outputs[0]->array.extent, err) < 0)
		return failure(err);
	if (beta != 1) {
		factors[1] = constant_scalar(lowering->graph, "beta", FLOAT32, beta);
		addend = op_add(lowering->graph, lowering->node, &map_op, factors, 2, FLOAT32,
				&addend->array.extent, "addend");
		addend->producer->type = "Mul";
		node_set_function(lowering->graph, addend->producer, &fn_mul, FLOAT32);
	}
	follow_with(lowering, &fn_add, "Add", addend);
	return 0;
}

/* It is taken apart here, and fusion joins what the built-in task can do at once. */
static int lower_gemm(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct tensor *addend = node_input(node, 2);
	bool transposes_a = read_flag(lowering, "transA", false);
	bool transposes_b = read_flag(lowering, "transB", false);
	float alpha = read_float(lowering, "alpha", 1), beta = read_float(lowering, "beta", 1);

	if (need_rank(node->inputs[0], 2, 2, err) < 0 ||
	    need_rank(node->inputs[1], 2, 2, err) < 0 ||
	    ((alpha != 1 || (beta != 1 && beta != 0)) &&
	     need_type(node->inputs[0], FLOAT32, err) < 0) ||
	    become_product(lowering, transposes_a, transposes_b, err) < 0)
		return failure(err);
	if (alpha != 1)
		follow_with(lowering, &fn_mul, "Mul",
			    constant_scalar(lowering->graph, "alpha", FLOAT32, alpha));
	return addend && beta != 0 ? add_addend(lowering, addend, beta, err) : 0;
}

const struct onnx_operator products_operators[] = {
	{ "Gemm", lower_gemm, 2, 3, 1, " alpha beta broadcast transA transB", NULL },
	{ "MatMul", lower_matmul, 2, 2, 1, "", NULL },
	{ 0 },
};
