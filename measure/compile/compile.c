#include "measure/compile/compile.h"

#include "measure/backends/cpu/compile.h"
#include "task/source/macros.h"
#include "task/toolchain/options.h"

static json_t *prepare(const struct compilation *compilation, bool is_for_host, struct text *text)
{
	const struct task *task = compilation->workload->task;
	bool has_params = compilation->has_params || compilation->source->text == task->source.text;
	autojson *config =
		has_params ? config_to_json(compilation->workload, compilation->config) : NULL;

	macros_of_shape(text, &compilation->workload->shape, write_define);
	macros_of_params(text, task, config, write_define);
	text_add(text, compilation->source->text);
	return is_for_host == task->kind->is_host ? task_options(task, config) : NULL;
}

int compile_for_host(const struct compilation *compilation, struct error *err)
{
	autotext text = { 0 };
	autojson *options = prepare(compilation, true, &text);

	return cpu_compile(C_LANGUAGE->compiler,
			   &(struct build){ text.data, options, compilation->calls,
					    compilation->call_count, compilation->path },
			   true, err);
}

int compile_for(const struct backend *backend, struct context *context,
		const struct compilation *compilation, struct error *err)
{
	autotext text = { 0 };
	autojson *options = prepare(compilation, backend->is_host, &text);

	return backend->build(context,
			      &(struct build){ text.data, options, compilation->calls,
					       compilation->call_count, compilation->path },
			      err);
}
