#include "graph/ops/runs.h"

#include <inttypes.h>

#define MAX_RUN_INPUTS 3

struct element_run first_run(const struct extent *extent, unsigned axes, struct extent *starts)
{
	struct element_run run = { .extent = *extent };

	*starts = run.extent;
	for (size_t axis = 0; axis < starts->rank; axis++)
		(axes >> axis & 1 ? starts : &run.extent)->dims[axis] = 1;
	run.length = extent_count(&run.extent);
	return run;
}

void runs_evaluate(const struct node *node, const struct array *inputs, void *const *outputs,
		   run_function *function)
{
	const struct reduction_params *params = node->params;
	struct extent starts;
	struct element_run run = first_run(&inputs->extent, params->axes, &starts);

	for (int64_t count = extent_count(&starts); run.number < count; run.number++) {
		function(node, inputs, &run, outputs);
		index_advance(run.start, &starts);
	}
}

int64_t run_index(const struct element_run *run, const struct array *array, int64_t i)
{
	int64_t index = 0, stride = 1;

	for (size_t back = 1; back <= array->extent.rank; back++) {
		size_t axis = run->extent.rank - back;
		int64_t size = array->extent.dims[array->extent.rank - back];

		index += size > 1 ? (run->start[axis] + i % run->extent.dims[axis]) * stride : 0;
		i /= run->extent.dims[axis];
		stride *= size;
	}
	return index;
}

double run_element(const struct element_run *run, const struct array *array, int64_t i)
{
	return array_real(array, run_index(run, array, i));
}

double run_mean(const struct element_run *run, const struct array *array)
{
	double sum = 0;

	for (int64_t i = 0; i < run->length; i++)
		sum += run_element(run, array, i);
	return sum / (double)run->length;
}

void kernel_define_along(struct kernel *kernel, const char *name, const struct element_run *run,
			 const struct strides *strides)
{
	struct text *text = &kernel->macros;
	int64_t inner = 1;

	text_printf(text, "#define %s_ALONG(i) (0", in_capitals(name).string);
	for (size_t axis = run->extent.rank; run->length > 0 && inner < run->length;) {
		int64_t count = 1, stride = 0;

		for (; axis > 0 && (count == 1 || run->extent.dims[axis - 1] == 1 ||
				    strides->of[axis - 1] == count * stride);
		     count *= run->extent.dims[--axis])
			stride = count == 1 ? strides->of[axis - 1] : stride;
		text_printf(text, " + (i) / %" PRId64, inner);
		inner *= count;
		if (inner < run->length)
			text_printf(text, " %% %" PRId64, count);
		text_printf(text, " * %" PRId64, stride);
	}
	text_add(text, ")\n");
}

void kernel_start_runs(struct kernel *kernel, const char *body, const struct node *node,
		       const char *const *names, double cost)
{
	struct strides strides[MAX_RUN_INPUTS + MAX_OUTPUTS] = { 0 };
	const struct reduction_params *params = node->params;
	struct extent starts;
	const struct element_run run =
		first_run(&node->inputs[0]->array.extent, params->axes, &starts);

	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i])
			strides[i] = strides_broadcast(&node->inputs[i]->array.extent,
						       &node->inputs[i]->layout.strides,
						       &node->inputs[0]->array.extent);
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			strides[MAX_RUN_INPUTS + i] = node->outputs[i]->layout.strides;
	kernel_start(kernel, body, &starts, strides, ARRAY_SIZE(strides));
	kernel->cost = cost * (double)run.length;
	kernel_define_size(kernel, run.length, "LENGTH");
	kernel_write(kernel, "y", node->outputs[0]);
	kernel_define_along(kernel, "y", &run, &node->outputs[0]->layout.strides);
	for (size_t i = 0; i < node->input_count; i++) {
		if (node->inputs[i]) {
			kernel_read(kernel, names[i], node->inputs[i], &strides[i]);
			kernel_define_along(kernel, names[i], &run, &strides[i]);
		}
	}
}
