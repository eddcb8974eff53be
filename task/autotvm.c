#include "task/autotvm.h"

#include <math.h>

#include "base/memory.h"

#define MAX_WORKLOAD_VALUES 100000

/* Threads per block are the product of one factor from each of these split knobs. */
static const struct {
	const char *task;
	size_t factor;
	const char *knobs[4];
} launches[] = {
	{ "conv2d_nchw.cuda", 2, { "tile_f", "tile_y", "tile_x" } },
	{ "depthwise_conv2d_nchw.cuda", 2, { "tile_f", "tile_y", "tile_x" } },
	{ "conv2d_nchw_winograd.cuda", 2, { "tile_b", "tile_y", "tile_x" } },
	{ "conv2d_transpose_nchw.cuda", 2, { "tile_n", "tile_f", "tile_y", "tile_x" } },
	{ "conv2d_nchwc.image2d", 2, { "tile_fc", "tile_y", "tile_x" } },
	{ "batch_matmul.cuda", 1, { "tile_y", "tile_x" } },
	{ "dense.mali", 1, { "tile_y", "tile_x" } },
	{ "depthwise_conv2d_nchw.mali", 1, { "tile_c", "tile_y", "tile_x" } },
};

static const struct tophub_package packages[] = {
	{ "adreno", "0.01" }, { "amd_apu", "0.01" },	    { "arm_cpu", "0.08" },
	{ "cuda", "0.10" },   { "intel_graphics", "0.02" }, { "llvm", "0.04" },
	{ "mali", "0.06" },   { "opencl", "0.04" },	    { "rocm", "0.05" },
	{ "vta", "0.10" },
};

static const char *const aliases[][2] = {
	{ "vulkan", "opencl" },
	{ "webgpu", "opencl" },
	{ "nvptx", "cuda" },
	{ "vtacpu", "vta" },
};

void tvm_workload_free(struct tvm_workload *workload)
{
	text_free(&workload->text);
	text_free(&workload->task);
}

int tvm_workload_set(struct tvm_workload *out, const struct py_node *task,
		     const struct py_node *arguments, size_t count, struct error *err)
{
	out->text.length = out->task.length = 0;
	text_add_py_string(&out->task, task);
	text_add(&out->text, "[");
	text_add_py_canonical(&out->text, task);
	for (size_t i = 0; i < count; i++, arguments = py_next(arguments)) {
		text_add(&out->text, ",");
		text_add_py_canonical(&out->text, arguments);
	}
	text_add(&out->text, "]");
	return digest_of_text(&out->text, &out->family, err);
}

int tvm_workload_parse(const char *text, struct tvm_workload *out, struct error *err)
{
	autopyjson json = { .takes_repr = true, .max_count = MAX_WORKLOAD_VALUES };

	if (pyjson_parse(&json, text, err) < 0)
		return fail_at(err, "workload");
	if (!py_is(py_item(json.nodes, 0), PY_STRING))
		return fail_input(err, "a workload is a list of the task's name and its arguments");
	return tvm_workload_set(out, json.nodes + 1, json.nodes + 2, json.nodes->count - 1, err);
}

const struct py_node *tvm_knobs(const struct py_node *config)
{
	const struct py_node *knobs = py_member(config, "entity");

	if (!knobs)
		knobs = py_member(config, "e");
	return py_is(knobs, PY_ARRAY) ? knobs : NULL;
}

static double factor_of(const struct py_node *knobs, const char *name, size_t index)
{
	for (const struct py_node *knob = knobs + 1; knob < py_next(knobs); knob = py_next(knob))
		if (py_equals(py_item(knob, 0), name))
			return fmax(py_number(py_item(py_item(knob, 2), index)), 1);
	return 1;
}

double tvm_threads(const char *task, const struct py_node *config)
{
	const struct py_node *knobs = tvm_knobs(config);
	double threads = 1;

	for (size_t i = 0; knobs && i < ARRAY_SIZE(launches); i++) {
		if (!streq(launches[i].task, task))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(launches[i].knobs) && launches[i].knobs[j]; j++)
			threads *= factor_of(knobs, launches[i].knobs[j], launches[i].factor);
		return threads;
	}
	return 0;
}

const struct tophub_package *tophub_find(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(aliases); i++)
		if (streq(aliases[i][0], name))
			name = aliases[i][1];
	for (size_t i = 0; name && i < ARRAY_SIZE(packages); i++)
		if (streq(packages[i].name, name))
			return &packages[i];
	return NULL;
}

const struct tophub_package *tophub_select(const struct target *target)
{
	const struct tophub_package *package = tophub_find(target->device);

	for (size_t i = 0; i < target->key_count && !package; i++)
		package = tophub_find(target->keys[i]);
	return package ? package : tophub_find(target->kind);
}

bool tophub_split_name(const char *file, char **name, char **version)
{
	const char *base = basename(file), *mark = NULL;
	size_t length;

	for (const char *at = base; (at = strstr(at, "_v")); at++)
		mark = at;
	length = mark ? strspn(mark + 2, "0123456789.") : 0;
	while (length > 0 && mark[1 + length] == '.')
		length--;
	if (length == 0 || mark == base)
		return false;
	*name = xstrndup(base, (size_t)(mark - base));
	*version = xstrndup(mark + 2, length);
	return true;
}
