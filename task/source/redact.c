#include "task/source/redact.h"

#include "task/source/macros.h"

#define PLACEHOLDER "#error \"" REDACTED_NOTICE "\"\n"

/* Which macros a source names decides which are printed. */
static json_t *placeholder_for(const struct task *task)
{
	autotext source = { 0 };

	text_add(&source, PLACEHOLDER);
	text_add(&source, task_may_use_shape_macros(task) ? "/* SHAPE_ */\n" : "");
	for (size_t i = 0; i < task->param_count; i++)
		if (task->params[i].is_in_options && task->params[i].is_macro)
			text_add_line(&source, task->params[i].name);
	return json_of_text(&source);
}

json_t *task_redact(const struct task *task)
{
	json_t *definition = json_copy(task->definition);

	json_object_del(definition, "data");
	json_object_del(definition, "headers");
	json_object_del(definition, "copies");
	if (!task->is_external)
		json_object_update_new(definition,
				       json_pack("{s:{s:o}, s:s, s:s}", "files", task->source.name,
						 placeholder_for(task), "cannot_run",
						 REDACTED_NOTICE, "source_hash",
						 digest_hex(&task->source_hash).string));
	return definition;
}
