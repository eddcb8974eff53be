#include "task/outline.h"

#include "task/source.h"

#define PLACEHOLDER "#error \"" REDACTED_NOTICE "\"\n"

int task_to_outline(const struct task *task, json_t **out, struct error *err)
{
	/* Whether a source names the shape's macros decides whether they are printed. */
	const char *source =
		task_may_use_shape_macros(task) ? PLACEHOLDER "/* SHAPE_ */\n" : PLACEHOLDER;
	autojson *bundle = json_copy(task->bundle);

	json_object_del(bundle, "data");
	if (!task->is_external &&
	    json_object_update_new(bundle,
				   json_pack("{s:{s:s}, s:s, s:s}", "files", task->source.name,
					     source, "cannot_run", REDACTED_NOTICE, "source_hash",
					     digest_hex(&task->source_hash).string)) < 0)
		return fail_memory(err);
	return json_give(out, STEAL(bundle), err);
}
