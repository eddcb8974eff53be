#include "graph/ops/matmul.h"

#include "graph/ops/kernel.h"
#include "graph/ops/view.h"
#include "task/task.h"

/* How a factor is walked: along the result's axes, and along the sum. */
struct factor {
	struct strides strides;
	int64_t step, depth;
};

static struct factor factor_of(const struct node *node, size_t index, const struct strides *strides)
{
	const struct matmul_params *params = node->params;
	const struct extent *extent = &node->inputs[index]->array.extent;
	bool is_b = index == PRODUCT_WEIGHTS;
	bool is_transposed = is_b ? params->transposes_b : params->transposes_a;
	size_t summed = extent->rank - 1 - (is_b != is_transposed),
	       kept = extent->rank - 1 - (is_b == is_transposed);
	struct factor factor = { .step = strides->of[summed], .depth = extent->dims[summed] };

	for (size_t axis = 0; axis + 2 < extent->rank; axis++)
		factor.strides.of[axis] = strides->of[axis];
	factor.strides.of[node->outputs[0]->array.extent.rank - 2 + is_b] = strides->of[kept];
	return factor;
}

static void evaluate_matmul(const struct node *node, const struct array *inputs,
			    void *const *outputs)
{
	const struct extent *extent = &node->outputs[0]->array.extent;
	const struct strides dense[] = { strides_row_major(&inputs[0].extent),
					 strides_row_major(&inputs[1].extent) };
	const struct factor a = factor_of(node, 0, &dense[0]), b = factor_of(node, 1, &dense[1]);
	int64_t at[MAX_RANK] = { 0 }, count = extent_count(extent);
	bool sums_reals = is_real(inputs->type) || product_is_quantised(node);

	for (int64_t i = 0; i < count; i++, index_advance(at, extent)) {
		int64_t in_a = index_offset(at, extent->rank, &a.strides);
		int64_t in_b = index_offset(at, extent->rank, &b.strides);
		uint64_t whole = 0;
		double sum = 0;

		for (int64_t p = 0; p < a.depth; p++, in_a += a.step, in_b += b.step) {
			if (sums_reals)
				sum += product_data(node, inputs, in_a) *
				       product_weight(node, inputs, in_b, at[extent->rank - 1]);
			else
				whole += (uint64_t)array_integer(&inputs[0], in_a) *
					 (uint64_t)array_integer(&inputs[1], in_b);
		}
		if (sums_reals)
			store_real(node->outputs[0]->array.type, outputs[0], i,
				   product_finish(node, inputs, sum, at[extent->rank - 1], i));
		else
			store_integer(inputs->type, outputs[0], i, (int64_t)whole);
	}
}

static void emit_matmul(const struct node *node, struct kernel *kernel)
{
	const struct tensor *result = node->outputs[0];
	const struct factor a = factor_of(node, 0, &node->inputs[0]->layout.strides);
	const struct factor b = factor_of(node, 1, &node->inputs[1]->layout.strides);

	kernel_start(kernel, "multiply.h", &result->array.extent,
		     (struct strides[]){ result->layout.strides, a.strides, b.strides }, 3);
	kernel->lanes = SUM_LANES;
	kernel->cost = (double)a.depth;
	kernel_write(kernel, "y", result);
	kernel_read(kernel, "a", node->inputs[0], &a.strides);
	kernel_read(kernel, "b", node->inputs[1], &b.strides);
	kernel_define_size(kernel, a.depth, "DEPTH");
	kernel_define_size(kernel, a.step, "A_STEP");
	kernel_define_size(kernel, b.step, "B_STEP");
}

/* With one B for all, the matrices of A are just more rows. */
static json_t *shape_of(const struct node *node, const struct task *task)
{
	const struct matmul_params *params = node->params;
	const struct tensor *b = node->inputs[PRODUCT_WEIGHTS];
	const struct extent *c = &node->outputs[0]->array.extent;
	json_int_t batch = extent_span(&b->array.extent, 0, b->array.extent.rank - 2);
	json_int_t n = c->dims[c->rank - 1];
	json_t *shape =
		json_pack("{s:I, s:I, s:I, s:I, s:b, s:b}", "m", extent_count(c) / n / batch, "n",
			  n, "k", tensor_elements(b) / n / batch, "batch", batch, "trans_a",
			  params->transposes_a, "trans_b", params->transposes_b);

	if (product_is_quantised(node)) {
		json_object_del(shape, "batch");
		json_object_del(shape, "trans_a");
	}
	if (task_find_dim(task, "const_b") >= 0)
		json_object_set_new(shape, "const_b", json_boolean(b->role == CONSTANT));
	return product_shape(node, shape);
}

/* The task transposes far quicker than a copy does. */
static void transpose_weights(struct graph *graph, struct node *node)
{
	struct matmul_params *params = node->params;
	struct tensor **b = &node->inputs[PRODUCT_WEIGHTS];
	const struct extent *extent = &(*b)->array.extent;
	size_t rows = extent->rank - 2, columns = extent->rank - 1;

	if (extent->dims[rows] == 1 || extent->dims[columns] == 1 ||
	    (*b)->layout.strides.of[rows] != 1)
		return;
	*b = transpose_add(graph, node, *b);
	(*b)->producer->is_view = node_view((*b)->producer, &(*b)->layout);
	params->transposes_b = !params->transposes_b;
}

static const struct op_task gemm_task = {
	.name = "gemm",
	.inputs = (const struct task_argument[]){ { "a", ROW_MAJOR },
						  { "b", ROW_MAJOR },
						  { "bias", ROW_MAJOR },
						  { "residual", ROW_MAJOR } },
	.result = { "c", ROW_MAJOR },
	.shape = shape_of,
	.adapt_to_layout = transpose_weights,
};

static const struct op_task qgemm_task = {
	.name = "qgemm",
	.inputs = (const struct task_argument[]){ { "x", ROW_MAJOR },
						  { "weights", ROW_MAJOR },
						  { "bias", ROW_MAJOR },
						  { "residual", ROW_MAJOR },
						  QUANTISED_ARGUMENTS },
	.result = { "y", ROW_MAJOR },
	.shape = shape_of,
	.takes_open_sizes = true,
};

static const struct op_task *task_of(const struct node *node)
{
	if (product_is_quantised(node))
		return &qgemm_task;
	return node->inputs[PRODUCT_DATA]->array.type == FLOAT32 ? &gemm_task : NULL;
}

static struct epilogue epilogue_of(const struct node *node)
{
	struct matmul_params *params = node->params;

	return (struct epilogue){ &node->inputs[PRODUCT_BIAS], &node->inputs[PRODUCT_RESIDUAL],
				  node->outputs[0]->array.extent.rank - 1, &params->activation,
				  !params->transposes_a &&
					  node->inputs[PRODUCT_WEIGHTS]->array.extent.rank == 2 };
}

const struct op matmul_op = {
	.name = "MatMul",
	.params_size = sizeof(struct matmul_params),
	.evaluate = evaluate_matmul,
	.emit = emit_matmul,
	.is_pure = true,
	.is_sound = product_is_sound,
	.rounding = always_rounds_a_sum,
	.task = task_of,
	.epilogue = epilogue_of,
};
