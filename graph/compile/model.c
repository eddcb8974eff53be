#include "graph/compile/model.h"

#include "base/paths.h"
#include "task/source/include.h"

void compiled_model_free(struct compiled_model *model)
{
	for (size_t i = 0; i < model->plan_count; i++)
		plan_free(model->plans[i]);
	free(model->plans);
	binaries_free(&model->binaries);
	layers_free(&model->split_layers);
	weights_free(&model->weights);
	forms_free(&model->forms);
	open_sizes_free(&model->sizes);
	json_decref(model->target_options);
	json_decref(model->kept);
	arena_free(&model->arena);
}

int text_add_own_source(struct text *text, const char *folder, const char *name, struct error *err)
{
	autofree char *tasks = NULL;
	autofree char *path = NULL;
	autotext flat = { 0 };

	if (path_of_own(OWN_TASKS, &tasks, err) < 0)
		return failure(err);
	path = format_string("%s/%s/%s", tasks, folder, name);
	if (include_flatten(path, name, NULL, &flat, err) < 0)
		return failure(err);
	text_add(text, text_string(&flat));
	return 0;
}

size_t model_add_object(struct compiled_model *model, struct build build, bool is_for_host,
			const char *user)
{
	json_t *options = json_pack("[s]", "-c");

	json_array_extend(options, build.options);
	if (!is_for_host)
		json_array_extend(options, model->target_options);
	if (!model->kept)
		model->kept = json_array();
	json_array_append_new(model->kept, options);
	build.options = options;
	return binaries_add(&model->binaries, model->runtime, &build, user);
}
