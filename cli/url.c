#include "cli/url.h"

#include "lib/local_query.h"
#include "task/load/load.h"

void text_add_parameter(struct text *path, const char *name, const char *value)
{
	if (!value)
		return;
	text_printf(path, "%c%s=", strchr(text_string(path), '?') ? '&' : '?', name);
	text_add_url_part(path, value);
}

int text_add_goal(struct text *path, const struct invocation *invocation, struct error *err)
{
	const char *goal;

	if (invocation_goal(invocation, &goal, err) < 0)
		return failure(err);
	text_add_parameter(path, "goal", goal);
	return 0;
}

int text_add_series_filter(struct text *path, const struct invocation *invocation,
			   struct error *err)
{
	const char *word = invocation->word_count > 0 ? invocation->words[0] : NULL;
	autotask *task = NULL;
	autotext shape = { 0 };

	if (word && names_a_file(word) && task_load(word, &task, err) < 0)
		return failure(err);
	for (size_t i = 1; i < invocation->word_count; i++)
		text_printf(&shape, i > 1 ? ",%s" : "%s", invocation->words[i]);
	text_add_parameter(path, "task", task ? task->name : word);
	text_add_parameter(path, "shape", shape.data);
	text_add_parameter(path, "target", option_value(invocation, &target_option));
	return 0;
}
