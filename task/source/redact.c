#include "task/source/redact.h"

#include "task/source/macros.h"

#define PLACEHOLDER "#error \"" REDACTED_NOTICE "\"\n"

json_t *task_redact(const struct task *task)
{
	/* Whether a source names the shape's macros decides whether they are printed. */
	const char *source =
		task_may_use_shape_macros(task) ? PLACEHOLDER "/* SHAPE_ */\n" : PLACEHOLDER;
	json_t *definition = json_copy(task->definition);

	json_object_del(definition, "data");
	if (!task->is_external)
		json_object_update_new(
			definition, json_pack("{s:{s:s}, s:s, s:s}", "files", task->source.name,
					      source, "cannot_run", REDACTED_NOTICE, "source_hash",
					      digest_hex(&task->source_hash).string));
	return definition;
}
