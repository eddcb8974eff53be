#include "task/source/fixed_sizes.h"

#include <inttypes.h>
#include <strings.h>

#include "task/source/words.h"

/* A bare SHAPE_ may be pasted into any dimension's macro. */
static bool text_uses_dim(const char *text, const struct language *language, const char *name)
{
	struct word_scanner scanner = { .at = text ? text : "", .language = language };

	while (word_next(&scanner)) {
		const char *rest = after_prefix(scanner.word, "SHAPE_");
		size_t length = scanner.length - strlen("SHAPE_");

		if (rest && (length == 0 ||
			     (length == strlen(name) && strncasecmp(rest, name, length) == 0)))
			return true;
	}
	return false;
}

static bool source_uses_dim(const struct task_source *source, const char *name)
{
	bool does = text_uses_dim(source->text, source->language, name);
	const char *header;
	json_t *text;

	json_object_foreach(source->headers, header, text)
		does |= text_uses_dim(json_string_value(text), source->language, name);
	return does;
}

static bool expr_uses_dim(const struct expr *expr, size_t dim)
{
	return expr_reads(expr, SLOT_DIMS + dim, SLOT_DIMS + dim + 1);
}

static bool kernel_fixes_dim(const struct shape *shape, size_t dim)
{
	const struct task *task = shape->task;
	const char *name = task->dims[dim].name;
	bool does = false;

	if (task->is_external || (shape_is_open(shape) && task_opens_dim(task, dim)))
		return false;
	for (size_t i = 0; i <= task->source_count; i++)
		does |= source_uses_dim(task_source_at(task, i), name);
	for (size_t i = 0; i < json_array_size(task->options); i++)
		does |= text_uses_dim(json_string_value(json_array_get(task->options, i)),
				      C_LANGUAGE, name);
	return does;
}

int range_check_source(const struct range *range, const struct shape *shape, struct error *err)
{
	for (const struct range_axis *axis = range->axes; axis < range->axes + range->axis_count;
	     axis++) {
		const char *name = shape->task->dims[axis->dim].name;

		if (axis->count == 0 && kernel_fixes_dim(shape, axis->dim))
			return fail_input(
				err,
				"shape: the source of %s fixes %s at compile time, with a "
				"SHAPE_ macro, so it can take a list, such as %s=%" PRId64
				",%" PRId64 ", but not a range",
				shape->task->name, name, name, axis->from, axis->to);
	}
	return 0;
}

static bool build_uses_dim(const struct shape *shape, size_t dim)
{
	const struct task *task = shape->task;
	const char *name = task->dims[dim].name;
	bool does = kernel_fixes_dim(shape, dim) || source_uses_dim(&task->init, name) ||
		    source_uses_dim(&task->verify, name);

	for (size_t i = 0; i < task->arg_count; i++)
		does |= expr_uses_dim(task->args[i].when, dim) ||
			expr_uses_dim(task->args[i].prepare.when, dim);
	for (size_t i = 0; i < task->launch_count; i++)
		does |= expr_uses_dim(task->launches[i].when, dim);
	/* The build of init is found by its shape's macros. */
	return does || (task->init_entry && task_builds_per_shape(task));
}

bool range_shares_builds(const struct range *range, const struct shape *shape)
{
	for (size_t i = 0; i < range->axis_count; i++)
		if (build_uses_dim(shape, range->axes[i].dim))
			return false;
	return true;
}
