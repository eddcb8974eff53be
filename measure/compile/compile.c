#include "measure/compile/compile.h"

#include "base/paths.h"
#include "measure/backends/cpu/compile.h"
#include "measure/compile/copies.h"
#include "measure/compile/object.h"
#include "measure/compile/program.h"
#include "task/source/macros.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/options.h"

static bool is_kernels_file(const struct compilation *compilation)
{
	return compilation->source->text == compilation->workload->task->source.text;
}

static void add_run_path(json_t *options, const char *dirs)
{
	command_add(options, "-Wl,--disable-new-dtags");
	command_add(options, "-Xlinker");
	command_add(options, "-rpath=%s", dirs);
}

/* A library that the task names is loaded from where the linker finds it. */
static void add_run_paths(json_t *options)
{
	for (size_t i = 0, count = json_array_size(options); i < count; i++) {
		const char *option = json_string_value(json_array_get(options, i));
		const char *next = json_string_value(json_array_get(options, i + 1));
		autofree char *dir =
			pattern_matches("/*.so?(.*)", option) ? path_beside(option, "") : NULL;

		if (dir || after_prefix(option, "-L/"))
			add_run_path(options, dir ? dir : option + strlen("-L"));
		else if (streq(option, "-L") && next)
			add_run_path(options, next);
	}
	if (env_value("LIBRARY_PATH"))
		add_run_path(options, env_value("LIBRARY_PATH"));
}

/* What a config adds to a source. */
struct settings_of_source {
	struct text macros;
	json_t *options;
};

static void settings_free(struct settings_of_source *settings)
{
	text_free(&settings->macros);
	json_decref(settings->options);
}

#define autosettings CLEANUP(settings_free) struct settings_of_source

/* A device compiler's options would not suit the host's. */
static int find_settings(const struct compilation *compilation, bool has_params, bool is_for_host,
			 struct settings_of_source *out, struct error *err)
{
	const struct workload *workload = compilation->workload;
	const struct task *task = workload->task;
	autojson *config = has_params ? config_to_json(workload, compilation->config) : NULL;

	macros_of_shape(&out->macros, &workload->shape, write_define);
	macros_of_params(&out->macros, task, config, write_define);
	out->options =
		is_for_host == task->kind->is_host ? task_options(task, config) : json_array();
	if (options_use_copies(out->options, task, err) < 0)
		return failure(err);
	if (json_array_size(task->libraries) + json_array_size(task->package_link_flags) > 0)
		add_run_paths(out->options);
	return 0;
}

/* With @backend NULL, by the host's C compiler. */
static int compile_one_file(const struct backend *backend, struct context *context,
			    const struct compilation *compilation, struct error *err)
{
	autosettings settings = { 0 };
	struct build build = { .calls = compilation->calls,
			       .call_count = compilation->call_count,
			       .path = compilation->path };

	if (find_settings(compilation, true, !backend, &settings, err) < 0 ||
	    options_add_carried_headers(settings.options, compilation->source, err) < 0)
		return failure(err);
	text_add(&settings.macros, compilation->source->text);
	build.options = settings.options;
	build.source = settings.macros.data;
	return backend ? backend->build(context, &build, err)
		       : cpu_compile(compiler_of(C_LANGUAGE), &build, true, err);
}

/* A file beside the kernel's is linked with the task's other sources only if it must be. */
static int compile_program(const struct compilation *compilation,
			   const struct settings_of_source *own,
			   const struct settings_of_source *with_params, struct error *err)
{
	const struct task *task = compilation->workload->task;
	struct program_sources sources = {
		.workload = compilation->workload,
		.main = compilation->source,
		.main_macros = text_string(&own->macros),
		.main_options = own->options,
		.has_further_sources = is_kernels_file(compilation),
		.macros = text_string(&with_params->macros),
		.options = with_params->options,
		.callers = { compilation->calls, compilation->call_count,
			     compilation->returns_int },
	};
	int status = program_build(&sources, compilation->path, err);

	if (status != ERR_CANDIDATE || sources.has_further_sources || task->source_count == 0 ||
	    !(strstr(err->message, "undefined") || strstr(err->message, "module file")))
		return status;
	sources.has_further_sources = true;
	return program_build(&sources, compilation->path, err);
}

int compile_for_host(const struct compilation *compilation, struct error *err)
{
	bool has_params = compilation->has_params || is_kernels_file(compilation);
	autosettings with_params = { 0 };
	autosettings without = { 0 };

	if (find_settings(compilation, true, true, &with_params, err) < 0 ||
	    (!has_params && find_settings(compilation, false, true, &without, err) < 0))
		return failure(err);
	return compile_program(compilation, has_params ? &with_params : &without, &with_params,
			       err);
}

int compile_for(const struct backend *backend, struct context *context,
		const struct compilation *compilation, struct error *err)
{
	const struct task *task = compilation->workload->task;

	if (!backend->is_host)
		return compile_one_file(backend, context, compilation, err);
	/* With nothing to keep for other configs, one command is quickest. */
	if (is_kernels_file(compilation) && task_is_one_c_file(task) && !compilation->returns_int)
		return compile_one_file(NULL, NULL, compilation, err);
	return compile_for_host(compilation, err);
}
