#include "task/workload/range.h"

#include <inttypes.h>

static int read_size(const char *word, int64_t *out, struct error *err)
{
	bool is_digits = *word && !word[strspn(word, "0123456789")];

	if (!*word)
		return fail_input(err, "a size is missing; write a range as 16..4096");
	if (is_digits && (!parse_integer(word, out) || *out > RANGE_MAX_SIZE))
		return fail_input(err, "it is too large: a range ends at %" PRId64 " at most",
				  RANGE_MAX_SIZE);
	if (!is_digits || *out < 1)
		return fail_input(err, "'%s' is no whole number above zero", word);
	return 0;
}

static int read_interval(char *text, struct range_axis *out, struct error *err)
{
	char *dots = strstr(text, "..");

	if (strchr(text, ','))
		return fail_input(err, "give a range or a list, not both");
	*dots = '\0';
	if (read_size(text, &out->from, err) < 0 || read_size(dots + 2, &out->to, err) < 0)
		return failure(err);
	if (out->from > out->to)
		return fail_input(err, "the range is reversed; write %" PRId64 "..%" PRId64,
				  out->to, out->from);
	return 0;
}

/* Sorts it, and drops repeats. */
static int read_list(char *text, struct range_axis *out, struct error *err)
{
	for (char *word; (word = strsep(&text, ","));) {
		size_t at = 0;
		int64_t size;

		if (read_size(word, &size, err) < 0)
			return failure(err);
		while (at < out->count && out->list[at] < size)
			at++;
		if (at < out->count && out->list[at] == size)
			continue;
		if (out->count == RANGE_MAX_LIST)
			return fail_input(err, "a list has at most %d sizes; give a range instead",
					  RANGE_MAX_LIST);
		memmove(&out->list[at + 1], &out->list[at], (out->count++ - at) * sizeof(size));
		out->list[at] = size;
	}
	out->from = out->list[0];
	out->to = out->list[out->count - 1];
	return 0;
}

int axis_parse(const char *text, struct range_axis *out, struct error *err)
{
	autofree char *copy = strdup(text);

	*out = (struct range_axis){ 0 };
	if (!copy)
		return fail_memory(err);
	return (strstr(copy, "..") ? read_interval : read_list)(copy, out, err);
}

static int add_axis(struct range *range, struct shape *shape, struct range_axis axis,
		    struct error *err)
{
	const struct task *task = shape->task;
	const struct task_dim *dim = &task->dims[axis.dim];
	autojson *lowest = json_pack("{s:I}", dim->name, (json_int_t)axis.from);
	size_t at = range->axis_count;
	double listed = (double)MAX(axis.count, 1);

	if (!dim->is_size)
		return fail_input(err,
				  "shape: %s takes one value, as it is not in the \"sizes\" of %s",
				  dim->name, task->name);
	if (at == RANGE_MAX_AXES)
		return fail_input(err, "shape: at most %d sizes may have a range or a list",
				  RANGE_MAX_AXES);
	for (size_t i = 0; i < range->axis_count; i++)
		listed *= (double)MAX(range->axes[i].count, 1);
	if (listed > RANGE_MAX_LISTED_SHAPES)
		return fail_input(err, "shape: the lists make more than %d shapes; give a range",
				  RANGE_MAX_LISTED_SHAPES);
	if (!lowest)
		return fail_memory(err);
	if (shape_read_json(shape, lowest, err) < 0)
		return failure(err);
	if (axis.count == 0 && task_opens_dim(task, axis.dim))
		shape->values[task->open_dim] = value_bool(true);
	for (; at > 0 && range->axes[at - 1].dim > axis.dim; at--)
		range->axes[at] = range->axes[at - 1];
	range->axes[at] = axis;
	range->axis_count++;
	return 0;
}

/* The dimension of that name, or number @index of those that an alias sets; or else -1. */
static int find_dim(const struct task *task, const char *name, size_t index)
{
	const json_t *dims = json_object_get(task->aliases, name);

	if (!dims)
		return index == 0 ? task_find_dim(task, name) : -1;
	name = json_string_value(json_array_get(dims, index));
	return name ? task_find_dim(task, name) : -1;
}

static bool is_ranged(const struct task *task, const char *name, const char *text)
{
	int dim = strstr(text, "..") || strchr(text, ',') ? find_dim(task, name, 0) : -1;

	return dim >= 0 && task->dims[dim].preset.kind != VALUE_STRING;
}

/* Each dimension of an alias gets an axis of its own. */
static int read_axes(struct range *range, struct shape *shape, const char *name, const char *text,
		     struct error *err)
{
	struct range_axis axis;
	int dim;

	if (axis_parse(text, &axis, err) < 0)
		return fail_at(err, "shape: %s=%.100s", name, text);
	for (size_t i = 0; (dim = find_dim(shape->task, name, i)) >= 0; i++) {
		axis.dim = (size_t)dim;
		if (add_axis(range, shape, axis, err) < 0)
			return failure(err);
	}
	return 0;
}

int range_read_pairs(struct range *range, struct shape *shape, char *pairs, struct error *err)
{
	for (char *pair; (pair = pairs_next(&pairs));) {
		char *sign = strchr(pair, '=');

		if (sign)
			*sign = '\0';
		if (sign && is_ranged(shape->task, pair, sign + 1)) {
			if (read_axes(range, shape, pair, sign + 1, err) < 0)
				return failure(err);
			continue;
		}
		if (sign)
			*sign = '=';
		if (shape_read_pairs(shape, pair, err) < 0)
			return failure(err);
	}
	return 0;
}

static bool has_axis(const struct task *task, const char *name, const json_t *json)
{
	return json_is_array(json)
		       ? find_dim(task, name, 0) >= 0
		       : json_is_string(json) && is_ranged(task, name, json_string_value(json));
}

static int read_json_axes(struct range *range, struct shape *shape, const char *name,
			  const json_t *json, struct error *err)
{
	autotext text = { 0 };

	if (json_is_string(json))
		return read_axes(range, shape, name, json_string_value(json), err);
	for (size_t i = 0; i < json_array_size(json); i++) {
		text_add(&text, i > 0 ? "," : "");
		text_add_json(&text, json_array_get(json, i), JSON_COMPACT | JSON_ENCODE_ANY);
	}
	return text_check(&text, err) < 0 ? failure(err)
					  : read_axes(range, shape, name, text_string(&text), err);
}

int range_read_json(struct range *range, struct shape *shape, json_t *object, struct error *err)
{
	autojson *rest = NULL;
	const char *name;
	json_t *json;

	json_object_foreach(object, name, json) {
		if (!has_axis(shape->task, name, json))
			continue;
		if ((!rest && json_give(&rest, json_copy_object(object), err) < 0) ||
		    read_json_axes(range, shape, name, json, err) < 0)
			return failure(err);
		json_object_del(rest, name);
	}
	return shape_read_json(shape, rest ? rest : object, err);
}

void text_add_axis(struct text *text, const struct range_axis *axis)
{
	if (axis->count == 0)
		text_printf(text, "%" PRId64 "..%" PRId64, axis->from, axis->to);
	/* A single size would read back as no list. */
	for (size_t i = 0; i < axis->count + (axis->count == 1); i++)
		text_printf(text, "%s%" PRId64, i > 0 ? "," : "", axis->list[i % axis->count]);
}

void text_add_dim(struct text *text, const struct range *range, const struct shape *shape,
		  size_t dim)
{
	text_add(text, shape->task->dims[dim].name);
	text_add(text, "=");
	for (size_t i = 0; i < range->axis_count; i++) {
		if (range->axes[i].dim == dim) {
			text_add_axis(text, &range->axes[i]);
			return;
		}
	}
	text_add_value(text, shape->values[dim]);
}

json_t *range_to_json(const struct range *range, const struct shape *shape)
{
	json_t *object = shape_to_json(shape);

	for (const struct range_axis *axis = range->axes; axis < range->axes + range->axis_count;
	     axis++) {
		autotext text = { 0 };

		text_add_axis(&text, axis);
		json_object_set_new(object, shape->task->dims[axis->dim].name, json_of_text(&text));
	}
	return object;
}

struct range_box range_bounds(const struct range *range)
{
	struct range_box box = { 0 };

	for (size_t i = 0; i < range->axis_count; i++) {
		box.from.at[i] = range->axes[i].from;
		box.to.at[i] = range->axes[i].to;
	}
	return box;
}

bool range_is_listed(const struct range *range)
{
	for (size_t i = 0; i < range->axis_count; i++)
		if (range->axes[i].count == 0)
			return false;
	return true;
}

double range_count_shapes(const struct range *range)
{
	double count = 1;

	for (const struct range_axis *axis = range->axes; axis < range->axes + range->axis_count;
	     axis++)
		count *=
			axis->count > 0 ? (double)axis->count : (double)(axis->to - axis->from + 1);
	return count;
}

bool range_holds(const struct range *range, struct range_point point)
{
	for (size_t i = 0; i < range->axis_count; i++)
		if (point.at[i] < 1 || axis_ceil(&range->axes[i], point.at[i]) != point.at[i])
			return false;
	return true;
}

struct shape range_shape_at(const struct range *range, const struct shape *shape,
			    struct range_point point)
{
	struct shape result = *shape;

	for (size_t i = 0; i < range->axis_count; i++)
		result.values[range->axes[i].dim] = value_integer(point.at[i]);
	return result;
}

struct range_point range_point_of(const struct range *range, const struct shape *shape)
{
	struct range_point point = { 0 };

	for (size_t i = 0; i < range->axis_count; i++)
		point.at[i] = shape->values[range->axes[i].dim].integer;
	return point;
}

bool range_step(const struct range *range, struct range_point *point)
{
	for (size_t i = range->axis_count; i-- > 0;) {
		point->at[i] = axis_ceil(&range->axes[i], point->at[i] + 1);
		if (point->at[i] > 0)
			return true;
		point->at[i] = range->axes[i].from;
	}
	return false;
}

int64_t axis_ceil(const struct range_axis *axis, int64_t size)
{
	for (size_t i = 0; i < axis->count; i++)
		if (axis->list[i] >= size)
			return axis->list[i];
	return size > axis->to ? 0 : MAX(size, axis->from);
}

int64_t axis_floor(const struct range_axis *axis, int64_t size)
{
	for (size_t i = axis->count; i-- > 0;)
		if (axis->list[i] <= size)
			return axis->list[i];
	return size < axis->from ? 0 : MIN(size, axis->to);
}

bool axes_meet(const struct range_axis *a, const struct range_axis *b)
{
	for (int64_t size = axis_ceil(a, b->from); size > 0; size = axis_ceil(a, size)) {
		int64_t next = axis_ceil(b, size);

		if (next == size || next == 0)
			return next == size;
		size = next;
	}
	return false;
}

bool box_holds(const struct range_box *box, struct range_point point)
{
	for (size_t i = 0; i < RANGE_MAX_AXES; i++)
		if (point.at[i] < box->from.at[i] || point.at[i] > box->to.at[i])
			return false;
	return true;
}
