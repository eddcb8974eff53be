#include "graph/compile/link.h"

#include <dlfcn.h>

#include "base/file.h"
#include "base/memory.h"
#include "graph/compile/interface.h"
#include "graph/compile/program.h"
#include "graph/ops/product.h"
#include "measure/backends/cpu/caller.h"
#include "measure/backends/cpu/compile.h"

#define THREAD_LENDER "autotune_run_parts"

typedef void kernel_entry(void **arguments);

/* All that kernels/library/net.h declares. */
static const char *const public_names[] = { "open",  "run",	    "close",
					    "error", "inputs",	    "outputs",
					    "sizes", "input_shape", "output_shape" };

struct linker {
	struct compiled_model *model;
	struct context *context;
	char *dir;
	void **packers; /* by binary: the library that it has been loaded as, or NULL */
	size_t packer_count;
	json_t *objects; /* the paths of those that go into the libraries */
};

static void add_x86_features(json_t *options, const char *list)
{
	autofree char *features = xstrdup(list);

	for (char *rest = features, *feature; (feature = strsep(&rest, ", "));)
		if (*feature)
			command_add(options, "-m%s%s", *feature == '-' ? "no-" : "",
				    feature + strspn(feature, "+-"));
}

int target_compiler_options(const struct target *target, const struct target *host, json_t **out,
			    struct error *err)
{
	const char *cpu = target_attribute(target, "mcpu");
	const char *features = target_attribute(target, "mattr");
	int64_t bytes = target->facts[FACT_VECTOR_BYTES];

	if (!streq(target->kind, host->kind) ||
	    (target->architecture && !streq(target->architecture, host->architecture)))
		return fail_input(err, "a model is compiled for a CPU of this machine's kind, %s",
				  host->architecture);
	*out = json_array();
	if (!streq(host->architecture, "x86_64")) {
		if (streq(host->architecture, "aarch64"))
			command_add(*out, "-march=armv8-a");
		command_add(*out, "-mcpu=%s", cpu ? cpu : "generic");
		return 0;
	}
	command_add(*out, "-march=%s",
		    cpu		  ? cpu
		    : bytes == 64 ? "x86-64-v4"
		    : bytes == 32 ? "x86-64-v3"
				  : "x86-64");
	add_x86_features(*out, features ? features : "");
	return 0;
}

static void linker_free(struct linker *linker)
{
	struct runtime *runtime = linker->model->runtime;

	for (size_t i = 0; i < linker->packer_count; i++)
		if (linker->packers[i])
			dlclose(linker->packers[i]);
	free(linker->packers);
	if (linker->dir)
		kernel_cache_end_building(&runtime->cache, linker->dir);
	if (linker->context)
		runtime->backend->close(linker->context);
	free(linker->dir);
	json_decref(linker->objects);
}

/* Takes @command over. */
static int run_tool(json_t *command, struct error *err)
{
	autojson *words = command;
	autotext log = { 0 };

	if (command_run(words, &log, err) == 0)
		return 0;
	err->kind = ERR_FAILED;
	return fail_at(err, "%s", json_string_value(json_array_get(words, 0)));
}

/*
 * The library that is shipped must have all that it needs, but for libc and libm. It must use its
 * own tables even if the program already has a model of the same name.
 */
static int link_shared(const struct linker *linker, json_t *objects, const char *path,
		       const char *soname, struct error *err)
{
	json_t *command;

	if (command_new(linker->model->runtime->compiler, &command, err) < 0)
		return failure(err);
	command_add(command, "-shared");
	if (soname)
		command_add(command, "-Wl,-z,defs,-Bsymbolic,-soname,%s", soname);
	command_add(command, "-o%s", path);
	json_array_extend(command, objects);
	command_add(command, "-lm");
	return run_tool(command, err);
}

static int load_packer(struct linker *linker, size_t binary, kernel_entry **out, struct error *err)
{
	autofree char *path = format_string("%s/packer%zu.so", linker->dir, binary);
	void **library = &linker->packers[binary];
	autojson *objects = json_array();
	kernel_entry *const *entries;

	command_add(objects, "%s", linker->model->binaries.items[binary].path);
	if (!*library && link_shared(linker, objects, path, NULL, err) < 0)
		return failure(err);
	if (!*library)
		*library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	entries = *library ? dlsym(*library, CPU_ENTRIES) : NULL;
	if (!entries)
		return fail(err, ERR_FAILED, "cannot load its kernel: %s", dlerror());
	*out = entries[0];
	return 0;
}

static int pack_weights(struct linker *linker, struct site *site, struct error *err)
{
	const struct tensor *weights = site->step->node->inputs[PRODUCT_WEIGHTS];
	const struct graph *graph = &site->form->trace->graph;
	struct compiled_model *model = linker->model;
	const struct digest parts[] = { constant_key(graph, weights),
					model->binaries.items[site->packer].key };
	const struct digest key = digest_of(parts, sizeof(parts));
	autofree void *plain = NULL;
	autofree void *packed = NULL;
	kernel_entry *pack = NULL;

	if (site->packed_bytes == 0)
		return weights_add_constant(&model->weights, graph, weights, &site->packed_address,
					    err);
	site->packed_address = weights_find(&model->weights, &key);
	if (site->packed_address > 0)
		return 0;
	if (load_packer(linker, site->packer, &pack, err) < 0)
		return failure(err);
	plain = malloc(tensor_bytes(weights));
	packed = calloc(site->packed_bytes, 1);
	if (!plain || !packed)
		return fail_memory(err);
	constant_load(weights, plain);
	graph_forget_pages(graph, weights->array.data, tensor_bytes(weights));
	pack((void *[]){ plain, packed });
	return weights_add(&model->weights, &key, packed, site->packed_bytes, &site->packed_address,
			   err);
}

static int finish_weights(struct linker *linker, struct error *err)
{
	struct compiled_model *model = linker->model;

	linker->packer_count = model->binaries.count;
	linker->packers = xcalloc(linker->packer_count, sizeof(*linker->packers));
	for (struct site *site = model->sites; site < model->sites + model->site_count; site++)
		if (site->step->task &&
		    site->step->operands[PRODUCT_WEIGHTS].place == YET_TO_PACK &&
		    pack_weights(linker, site, err) < 0)
			return fail_in_node(err, site->step->node);
	return weights_finish(&model->weights, err);
}

static void add_export(json_t *command, const char *old_name, const char *name)
{
	if (!streq(old_name, name))
		command_add(command, "--redefine-sym=%s=%s", old_name, name);
	command_add(command, "--keep-global-symbol=%s", name);
}

/*
 * All kernels use the same few names, and so would two models. So each object keeps only the global
 * names that others need, and those get the model's name.
 */
static int add_object(struct linker *linker, size_t binary, bool is_kernel, struct error *err)
{
	const char *model = linker->model->name;
	autofree char *path = format_string("%s/%s_%zu.o", linker->dir, model, binary);
	autofree char *entries = format_string(KERNEL_SYMBOL, model, binary);
	autofree char *lender = format_string("%s_run_parts", model);
	json_t *command = json_pack("[s]", "objcopy");

	add_export(command, THREAD_LENDER, lender);
	if (is_kernel)
		add_export(command, CPU_ENTRIES, entries);
	for (size_t i = 0; !is_kernel && i < ARRAY_SIZE(public_names); i++) {
		autofree char *old_name = format_string("net_%s", public_names[i]);
		autofree char *name = format_string("%s_%s", model, public_names[i]);

		add_export(command, old_name, name);
	}
	command_add(command, "%s", linker->model->binaries.items[binary].path);
	command_add(command, "%s", path);
	command_add(linker->objects, "%s", path);
	return run_tool(command, err);
}

static int add_objects(struct linker *linker, struct error *err)
{
	struct compiled_model *model = linker->model;
	autofree bool *is_called = xcalloc(model->binaries.count, sizeof(*is_called));
	autojson *options = json_pack("[s]", "-O1");
	size_t kernel_count = model->binaries.count, main_object;
	autotext source = { 0 };

	for (size_t i = 0; i < model->site_count; i++)
		for (size_t j = 0; j < model->sites[i].variant_count; j++)
			is_called[model->sites[i].variants[j].binary] = true;
	for (size_t i = 0; i < kernel_count; i++)
		if (is_called[i] && add_object(linker, i, true, err) < 0)
			return failure(err);
	if (text_add_own_source(&source, "library", "library.c", err) < 0)
		return failure(err);
	text_add_model_program(&source, model);
	main_object = model_add_object(
		model, (struct build){ source.data, options, &(struct call){ 0 }, 0, NULL }, false,
		model->name);
	if (binaries_build(&model->binaries, model->runtime, linker->context, err) < 0)
		return failure(err);
	return add_object(linker, main_object, false, err);
}

static int make_libraries(const struct linker *linker, struct text *shared, struct text *archive,
			  struct error *err)
{
	autofree char *soname = format_string("lib%s.so", linker->model->name);
	autofree char *shared_path = format_string("%s/shared", linker->dir);
	autofree char *archive_path = format_string("%s/archive", linker->dir);
	json_t *command = json_pack("[s, s]", "ar", "rcsD");

	command_add(command, "%s", archive_path);
	json_array_extend(command, linker->objects);
	if (run_tool(command, err) < 0 ||
	    link_shared(linker, linker->objects, shared_path, soname, err) < 0 ||
	    file_read(shared_path, SIZE_MAX, shared, err) < 0)
		return failure(err);
	return file_read(archive_path, SIZE_MAX, archive, err);
}

static int install(const char *dir, const char *pattern, const char *name,
		   const struct text *content, struct error *err)
{
	autofree char *path = format_string(pattern, dir, name);

	return file_update(path, content, err);
}

int model_link(struct compiled_model *model, const char *dir, struct error *err)
{
	CLEANUP(linker_free) struct linker linker = { .model = model, .objects = json_array() };
	autotext header = { 0 };
	autotext shared = { 0 };
	autotext archive = { 0 };

	if (runtime_open(model->runtime, &linker.context, err) < 0 ||
	    binaries_build(&model->binaries, model->runtime, linker.context, err) < 0)
		return failure(err);
	linker.dir = kernel_cache_begin_building(&model->runtime->cache, err);
	if (!linker.dir || finish_weights(&linker, err) < 0 || add_objects(&linker, err) < 0 ||
	    make_libraries(&linker, &shared, &archive, err) < 0 ||
	    text_add_model_header(&header, model, err) < 0 ||
	    install(dir, "%s/%s.h", model->name, &header, err) < 0 ||
	    install(dir, "%s/lib%s.so", model->name, &shared, err) < 0 ||
	    install(dir, "%s/lib%s.a", model->name, &archive, err) < 0)
		return failure(err);
	return replacement_commit(&model->weights.file, err);
}
