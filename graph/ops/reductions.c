/* Operations on runs: all the elements that differ only along some axes. */
#include <inttypes.h>
#include <math.h>

#include "graph/ops/kernel.h"

/* Two shapes of the tensor's rank, each with ones where the other has the sizes. */
struct runs {
	struct extent starts, run;
	int64_t length;
};

static struct runs runs_of(const struct node *node)
{
	struct runs runs = { node->inputs[0]->array.extent, node->inputs[0]->array.extent, 0 };

	for (size_t axis = 0; axis < runs.run.rank; axis++)
		(node->settings.axes >> axis & 1 ? &runs.starts : &runs.run)->dims[axis] = 1;
	runs.length = extent_count(&runs.run);
	return runs;
}

/* One run of a dense array. */
struct run {
	const struct runs *runs;
	const int64_t *start;
};

/* Where element @i of the run is in @array, which broadcasts to the whole. */
static int64_t index_in(const struct array *array, struct run run, int64_t i)
{
	const struct extent *extent = &run.runs->run;
	int64_t index = 0, stride = 1;

	for (size_t back = 1; back <= array->extent.rank; back++) {
		size_t axis = extent->rank - back;
		int64_t size = array->extent.dims[array->extent.rank - back];

		index += size > 1 ? (run.start[axis] + i % extent->dims[axis]) * stride : 0;
		i /= extent->dims[axis];
		stride *= size;
	}
	return index;
}

static double element(const struct array *array, struct run run, int64_t i)
{
	return array_real(array, index_in(array, run, i));
}

static double mean_of(const struct array *x, struct run run)
{
	double sum = 0;

	for (int64_t i = 0; i < run.runs->length; i++)
		sum += element(x, run, i);
	return sum / (double)run.runs->length;
}

static void average_run(const struct array *x, struct run run, void *const *outputs, int64_t number)
{
	uint64_t sum = 0;

	if (x->type == FLOAT32) {
		((float *)outputs[0])[number] = (float)mean_of(x, run);
		return;
	}
	for (int64_t i = 0; i < run.runs->length; i++)
		sum += (uint64_t)array_integer(x, index_in(x, run, i));
	store_integer(x->type, outputs[0], number, (int64_t)sum / MAX(run.runs->length, 1));
}

static void soften_run(const struct array *x, struct run run, float *y)
{
	double largest = -INFINITY, sum = 0;

	for (int64_t i = 0; i < run.runs->length; i++)
		largest = fmax(largest, element(x, run, i));
	for (int64_t i = 0; i < run.runs->length; i++)
		sum += exp(element(x, run, i) - largest);
	for (int64_t i = 0; i < run.runs->length; i++)
		y[index_in(x, run, i)] = (float)(exp(element(x, run, i) - largest) / sum);
}

static void normalise_run(const struct node *node, const struct array *inputs, struct run run,
			  void *const *outputs, int64_t number)
{
	double mean = mean_of(inputs, run), squares = 0, factor;

	for (int64_t i = 0; i < run.runs->length; i++)
		squares += pow(element(inputs, run, i) - mean, 2);
	factor = 1 / sqrt(squares / (double)run.runs->length + node->settings.epsilon);
	for (int64_t i = 0; i < run.runs->length; i++)
		((float *)outputs[0])[index_in(inputs, run, i)] =
			(float)((element(inputs, run, i) - mean) * factor *
					element(&inputs[1], run, i) +
				(node->inputs[2] ? element(&inputs[2], run, i) : 0));
	if (node->outputs[1])
		((float *)outputs[1])[number] = (float)mean;
	if (node->outputs[2])
		((float *)outputs[2])[number] = (float)factor;
}

static int evaluate_runs(const struct node *node, const struct array *inputs, void *const *outputs,
			 struct error *err)
{
	const struct runs runs = runs_of(node);
	int64_t at[MAX_RANK] = { 0 }, count = extent_count(&runs.starts);
	const struct run run = { &runs, at };

	(void)err;
	for (int64_t number = 0; number < count; number++, index_advance(at, &runs.starts)) {
		if (node->op == &mean_op)
			average_run(inputs, run, outputs, number);
		else if (node->op == &softmax_op)
			soften_run(inputs, run, outputs[0]);
		else
			normalise_run(node, inputs, run, outputs, number);
	}
	return 0;
}

/* Defines NAME_ALONG(i), the offset of a run's element. They are numbered in row-major order. */
static void define_along(struct kernel *kernel, const char *name, const struct runs *runs,
			 const struct strides *strides)
{
	struct text *text = &kernel->macros;
	int64_t inner = 1;

	text_printf(text, "#define %s_ALONG(i) (0", name);
	for (size_t axis = runs->run.rank; runs->length > 0 && inner < runs->length;) {
		int64_t count = 1, stride = 0;

		for (; axis > 0 && (count == 1 || runs->run.dims[axis - 1] == 1 ||
				    strides->of[axis - 1] == count * stride);
		     count *= runs->run.dims[--axis])
			stride = count == 1 ? strides->of[axis - 1] : stride;
		text_printf(text, " + (i) / %" PRId64, inner);
		inner *= count;
		if (inner < runs->length)
			text_printf(text, " %% %" PRId64, count);
		text_printf(text, " * %" PRId64, stride);
	}
	text_add(text, ")\n");
}

static void emit_runs(const struct node *node, size_t part, struct kernel *kernel)
{
	static const char *const names[][2] = { { "x", "X" },
						{ "scale", "SCALE" },
						{ "shift", "SHIFT" } };
	const struct tensor *x = node->inputs[0];
	const struct runs runs = runs_of(node);
	struct strides strides[ARRAY_SIZE(names) + MAX_OUTPUTS] = { 0 };
	size_t axes[MAX_RANK],
		count = axes_in_memory_order(&x->array.extent, &x->place.strides, axes);

	(void)part;
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i])
			strides[i] = strides_broadcast(&node->inputs[i]->array.extent,
						       &node->inputs[i]->place.strides,
						       &x->array.extent);
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			strides[ARRAY_SIZE(names) + i] = node->outputs[i]->place.strides;
	kernel_start(kernel,
		     node->op == &mean_op      ? "mean.h"
		     : node->op == &softmax_op ? "softmax.h"
					       : "layer_norm.h",
		     &runs.starts, strides, ARRAY_SIZE(strides));
	/* Vectors go across the runs if that is how memory lies, and otherwise along each. */
	if (node->op == &mean_op && count > 0 && axes[count - 1] == kernel_column_axis(kernel))
		kernel->lanes = SUM_LANES;
	kernel->cost = (node->op == &mean_op ? 0.25 : 1.5) * (double)runs.length;
	kernel_define(kernel, "LENGTH %" PRId64, runs.length);
	kernel_define(kernel, "IS_REAL %d", x->array.type == FLOAT32);
	kernel_define(kernel, "EPSILON %s", literal_of_float(node->settings.epsilon).string);
	kernel_write(kernel, "y", node->outputs[0]);
	define_along(kernel, "Y", &runs, &node->outputs[0]->place.strides);
	for (size_t i = 0; i < MIN(node->input_count, ARRAY_SIZE(names)); i++) {
		if (node->inputs[i]) {
			kernel_read(kernel, names[i][0], node->inputs[i], &strides[i]);
			define_along(kernel, names[i][1], &runs, &strides[i]);
		}
	}
	if (node->outputs[1])
		kernel_write(kernel, "means", node->outputs[1]);
	if (node->outputs[2])
		kernel_write(kernel, "factors", node->outputs[2]);
}

const struct op mean_op = { "Mean", true, evaluate_runs, emit_runs };
const struct op softmax_op = { "Softmax", true, evaluate_runs, emit_runs };
const struct op layer_norm_op = { "LayerNormalization", true, evaluate_runs, emit_runs };
