#include "store/records/shape_key.h"

#include <math.h>

struct shape_key shape_key_of(const struct shape *shape)
{
	const struct task *task = shape->task;
	struct shape_key result = { 0 };
	autotext text = { 0 };

	text_add_bytes(&text, &task->identity, sizeof(task->identity));
	for (size_t i = 0; i < task->dim_count; i++) {
		size_t at = task->dims_by_name[i];

		if (task_hides_dim(task, at, shape->values[at]))
			continue;
		record_add_string(&text, task->dims[at].name);
		if (task->dims[at].is_size)
			result.sizes[result.size_count++] = (uint64_t)shape->values[at].integer;
		else
			text_add_value(&text, shape->values[at]);
		record_add_string(&text, "");
	}
	result.family = digest_of(text.data, text.length);
	return result;
}

json_t *sizes_to_json(const struct shape_key *shape)
{
	json_t *sizes = json_array();

	for (size_t i = 0; i < shape->size_count; i++)
		json_array_append_new(sizes, json_integer((json_int_t)shape->sizes[i]));
	return sizes;
}

int sizes_from_json(const json_t *sizes, struct shape_key *out, struct error *err)
{
	out->size_count = json_array_size(sizes);
	for (size_t i = 0; i < out->size_count; i++) {
		json_int_t size = json_integer_value(json_array_get(sizes, i));

		if (size < 1 || i == TASK_MAX_SIZES)
			return fail_input(err,
					  "\"sizes\" must be at most %d whole numbers above zero",
					  TASK_MAX_SIZES);
		out->sizes[i] = (uint64_t)size;
	}
	return 0;
}

void key_add_sizes(struct key *key, const struct shape_key *shape)
{
	for (size_t i = 0; i < shape->size_count; i++)
		key_add_number(key, shape->sizes[i]);
}

double distance_to(const struct shape_key *shape, const MDB_val *key, size_t offset)
{
	double product = 1;

	for (size_t i = 0; i < shape->size_count; i++) {
		double one = size_ratio(shape->sizes[i],
					key_number_at(key, offset + i * sizeof(uint64_t)));

		product *= one <= FURTHEST_RATIO ? one : INFINITY;
	}
	return product;
}
