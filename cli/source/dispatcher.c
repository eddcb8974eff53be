#include "cli/source/dispatcher.h"

#include "base/memory.h"
#include "cli/source/dispatch_entries.h"
#include "cli/source/options.h"
#include "cli/source/part.h"
#include "cli/source/source_file.h"

/* A device's file is compiled twice: by its own compiler, and as C for the host's part. */
#define FOR_DEVICE "#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)\n"
#define FOR_HOST "#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC_RTC__)\n"

/* One command line compiles the file, so the file itself must say what differs between variants. */
static int check_options(const struct selection *selection, struct error *err)
{
	bool is_host = selection->request->shape->task->kind->is_host;
	json_t *option;
	size_t at;

	for (size_t i = 0; i < selection->count; i++)
		json_array_foreach(selection->variants[i]->variant.options, at, option)
			for (size_t j = 0; j < selection->count; j++)
				if (!options_include(selection->variants[j]->variant.options,
						     option) &&
				    !option_fits_in_file(json_string_value(option), is_host))
					return fail_input(
						err,
						"only some variants were timed with %s, which a "
						"file cannot set for itself; tune with --variants "
						"1",
						json_string_value(option));
	return 0;
}

static void add_title(struct text *text, const struct selection *selection)
{
	const struct selection_request *request = selection->request;

	text_add_title(text, request->shape->task->name, NULL);
	text_printf(text, "/* %s, at the end, picks one of %zu variants", selection->name,
		    selection->count);
	for (size_t i = 0; i < request->range->axis_count; i++) {
		text_add(text, i == 0 ? " for " : " ");
		text_add_dim(text, request->range, request->shape, request->range->axes[i].dim);
	}
	text_add(text,
		 request->answer_count > 1 ? ". Compile it without -march. */\n\n" : ". */\n\n");
}

static int add_variants(struct source_file *file, const struct selection *selection,
			struct error *err)
{
	for (size_t i = 0; i < selection->count; i++) {
		const struct selected_variant *selected = selection->variants[i];

		if (selected->set)
			text_add_instruction_set_start(&file->text, selected->set);
		if (source_file_add(file, &selected->variant, err) < 0)
			return failure(err);
		if (selected->set)
			text_add_instruction_set_end(&file->text, selected->set);
		text_add(&file->text, "\n");
	}
	return source_file_check(file, &selection->variants[0]->variant, err);
}

static int add_one_file(struct text *text, const struct selection *selection, struct error *err)
{
	const struct task *task = selection->request->shape->task;
	autosourcefile file = { .has_several = true };

	if (!task->source.language->has_c_tokens)
		return fail_input(err, "the dispatcher is in C, so a task in %s needs -o DIR/",
				  task->source.language->name);
	if (check_options(selection, err) < 0 || add_variants(&file, selection, err) < 0)
		return failure(err);
	add_title(text, selection);
	if (task->kind->is_host)
		text_add(text, text_string(&file.text));
	else
		text_printf(text, FOR_DEVICE "%s#endif\n\n" FOR_HOST, text_string(&file.text));
	if (text_add_dispatch_entries(text, selection, false, err) < 0)
		return failure(err);
	text_add(text, task->kind->is_host ? "" : "#endif\n");
	return 0;
}

int text_add_dispatched(struct text *text, const struct selection_request *request,
			struct error *err)
{
	autoselection selection = { 0 };

	return selection_make(request, &selection, err) < 0 ? failure(err)
							    : add_one_file(text, &selection, err);
}

static int add_files(json_t *files, const struct selection *selection, struct error *err)
{
	autofree char *name = format_string("%s_dispatch.c", selection->name);
	autotext text = { 0 };

	if (selection->request->answer_count > 1)
		return fail_input(err,
				  "the variants for several targets must be one file, in C or C++");
	for (size_t i = 0; i < selection->count; i++) {
		autojson *own = NULL;

		if (variant_to_files(&selection->variants[i]->variant, &own, err) < 0)
			return failure(err);
		json_object_update(files, own);
	}
	add_title(&text, selection);
	if (text_add_dispatch_entries(&text, selection, true, err) < 0)
		return failure(err);
	json_object_set_new(files, name, json_string(text.data));
	return 0;
}

int dispatched_to_files(const struct selection_request *request, json_t **out, struct error *err)
{
	const struct task *task = request->shape->task;
	autojson *names = NULL;
	autojson *files = json_object();
	autoselection selection = { 0 };
	autotext text = { 0 };

	if (selection_make(request, &selection, err) < 0)
		return failure(err);
	if (task->source_count > 0 || !task->source.language->has_c_tokens) {
		if (add_files(files, &selection, err) < 0)
			return failure(err);
	} else {
		if (add_one_file(&text, &selection, err) < 0)
			return failure(err);
		names = part_file_names(task, request->prefix);
		json_object_set_new(files, json_get_string(names, task->source.name),
				    json_string_nocheck(text.data));
	}
	*out = STEAL(files);
	return 0;
}
