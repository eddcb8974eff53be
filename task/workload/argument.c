#include "task/workload/argument.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>

#include "task/workload/launch.h"

#define MAX_ELEMENTS ((size_t)1 << 40)

static bool float_grid(const struct dtype *type, double low, double high, struct value_grid *grid)
{
	int max_exponent = dtype_max_exponent(type), exponent;
	double end;

	if (frexp(fmax(fabs(low), fabs(high)), &exponent) == 0.5)
		exponent--;
	/* No denormals: some devices flush them, and most are slow on them. */
	grid->scale = MAX(exponent - (int)type->digits, 1 - max_exponent);
	grid->first = (int64_t)ceil(ldexp(low, -grid->scale));
	end = ceil(ldexp(high, -grid->scale));
	grid->count = (uint64_t)((int64_t)end - grid->first);
	grid->skips_zero = grid->first <= 0 && end > 0 && grid->count > 1;
	grid->count -= grid->skips_zero;
	return grid->count > 0 && exponent <= max_exponent + 1 && low > -ldexp(1, max_exponent + 1);
}

struct value_grid value_grid_default(const struct dtype *type)
{
	struct value_grid grid = { 0 };

	if (type->class == DTYPE_FLOAT) {
		float_grid(type, -1, 1, &grid);
	} else if (type->class == DTYPE_UNSIGNED) {
		grid.count = type->digits == 64 ? 0 : (uint64_t)1 << type->digits;
	} else {
		/* Small enough that sums of products do not overflow, which C leaves undefined. */
		grid.first = -((int64_t)1 << MIN(type->digits, 10));
		grid.count = (uint64_t)(-2 * grid.first);
	}
	return grid;
}

static int evaluate_grid(struct argument *argument, const struct value *slots, struct error *err)
{
	const struct exprs *range = &argument->spec->range;
	const struct dtype *type = argument->type;
	struct value low, high;
	int64_t first, end;

	argument->grid = value_grid_default(type);
	if (range->count == 0)
		return 0;
	if (expr_number(range->items[0], slots, &low, err) < 0 ||
	    expr_number(range->items[1], slots, &high, err) < 0)
		return failure(err);
	if (value_number(low) > value_number(high) || value_equal(low, high))
		return fail_input(err, "it is empty: high is excluded, and must be above low");
	if (type->class == DTYPE_FLOAT) {
		if (!float_grid(type, value_number(low), value_number(high), &argument->grid))
			return fail_input(err, "%s cannot hold it", type->name);
		return 0;
	}
	if (!value_to_integer(low, &first) || !value_to_integer(high, &end) ||
	    !dtype_holds_integer(type, first) || !dtype_holds_integer(type, end - 1))
		return fail_input(err, "it must be whole numbers that %s can hold", type->name);
	argument->grid =
		(struct value_grid){ .first = first, .count = (uint64_t)end - (uint64_t)first };
	return 0;
}

static int encode(const struct dtype *type, struct value value, uint64_t *bits, struct error *err)
{
	int64_t integer;

	if (!value_is_number(value))
		return fail_input(err, "%s is no %s", value_kind_name(value), type->name);
	if (type->class == DTYPE_FLOAT) {
		*bits = dtype_encode_float(type, value_number(value));
		return 0;
	}
	if (!value_to_integer(value, &integer) || !dtype_holds_integer(type, integer))
		return fail_input(err, "%s cannot hold %.17g", type->name, value_number(value));
	*bits = (uint64_t)integer;
	return 0;
}

static int evaluate_scalar(struct argument *argument, const struct value *slots, struct error *err)
{
	struct value value;

	if (!argument->type->scalar)
		return fail_input(err, "C cannot pass %s by value; use a buffer of size 1",
				  argument->type->name);
	if (expr_number(argument->spec->value, slots, &value, err) < 0)
		return failure(err);
	return encode(argument->type, value, &argument->scalar, err);
}

static int check_file_size(const struct argument *argument, const struct fixed_data *data,
			   struct error *err)
{
	size_t bytes = dtype_bytes(argument->type, argument->count);

	if (data->base64 && base64_decoded_bytes(data->base64) != bytes)
		return fail_input(err, "file: it has %zu bytes, but the buffer has %zu",
				  base64_decoded_bytes(data->base64), bytes);
	return 0;
}

static int evaluate_buffer(struct argument *argument, const struct value *slots, struct error *err)
{
	const struct task_arg *spec = argument->spec;
	struct value size;

	/* A config that needs no scratch gets one element, since devices have no empty buffer. */
	argument->is_empty = spec->access == ACCESS_SCRATCH &&
			     expr_number(spec->size, slots, &size, err) == 0 &&
			     value_number(size) == 0;
	if (argument->is_empty)
		argument->count = 1;
	else if (expr_count(spec->size, slots, &argument->count, err) < 0)
		return fail_at(err, "size");
	if (argument->count > MAX_ELEMENTS)
		return fail_input(err, "size: %zu elements are more than any device holds",
				  argument->count);
	if (check_file_size(argument, &spec->input, err) < 0)
		return failure(err);
	if (check_file_size(argument, &spec->expected, err) < 0)
		return fail_at(err, "expect");
	return evaluate_grid(argument, slots, err) < 0 ? fail_at(err, "range") : 0;
}

static const struct dtype *find_type(const struct workload *workload, const char *name,
				     struct error *err)
{
	int dim = task_find_dim(workload->task, name);

	if (dim >= 0 && workload->shape.values[dim].kind == VALUE_STRING)
		name = workload->shape.values[dim].string;
	return dtype_find(name, err);
}

int argument_evaluate(const struct workload *workload, size_t index, const struct value *slots,
		      struct argument *out, struct error *err)
{
	const struct task_arg *spec = &workload->task->args[index];
	bool is_taken = true;

	if (spec->when && expr_truth(spec->when, slots, &is_taken, err) < 0)
		return fail_at(err, "args[%zu] (%s): when", index, spec->name);
	*out = (struct argument){ .spec = spec,
				  .type = find_type(workload, spec->type, err),
				  .is_absent = !is_taken };
	if (out->type && out->is_absent)
		return 0;
	if (!out->type || (spec->access == ACCESS_SCALAR ? evaluate_scalar
							 : evaluate_buffer)(out, slots, err) < 0)
		return fail_at(err, "args[%zu] (%s)", index, spec->name);
	return 0;
}

int argument_tolerance(const struct argument *argument, const struct value *slots, double *out,
		       struct error *err)
{
	const struct task_arg *spec = argument->spec;
	struct value value = value_real(argument->type->tolerance);

	if (spec->tolerance && expr_number(spec->tolerance, slots, &value, err) < 0)
		return fail_at(err, "the tolerance of %s", spec->name);
	*out = value_number(value);
	return *out >= 0 ? 0
			 : fail_input(err, "the tolerance of %s cannot be negative", spec->name);
}

/* A list repeats to the buffer's end. Any other expression is evaluated for each element. */
static int compute_fill(const struct argument *argument, const struct expr *fill,
			const struct value *slots, void *bytes, struct error *err)
{
	struct value own[SLOT_COUNT], value = value_integer(0);
	autoarena arena = { 0 };

	memcpy(own, slots, SLOT_PARAMS * sizeof(*own));
	for (size_t i = 0; i < argument->count; i++) {
		uint64_t bits;

		if (value.kind != VALUE_LIST) {
			arena_free(&arena);
			own[SLOT_INDEX] = value_integer((int64_t)i);
			if (expr_eval(fill, own, &arena, &value, err) < 0)
				return fail_at(err, "element %zu", i);
		}
		if (encode(argument->type, value.count > 0 ? value.items[i % value.count] : value,
			   &bits, err) < 0)
			return fail_at(err, "element %zu", i);
		dtype_store(argument->type, bytes, i, bits);
	}
	return 0;
}

int argument_fixed_data(const struct argument *argument, const struct fixed_data *data,
			const struct value *slots, void *bytes, struct error *err)
{
	const struct task_arg *spec = argument->spec;

	if (data->fill)
		return compute_fill(argument, data->fill, slots, bytes, err) < 0
			       ? fail_at(err, "the %s of %s",
					 data == &spec->input ? "fill" : "expected content",
					 spec->name)
			       : 0;
	if (sodium_base642bin(bytes, dtype_bytes(argument->type, argument->count), data->base64,
			      strlen(data->base64), NULL, NULL, NULL,
			      sodium_base64_VARIANT_ORIGINAL) < 0)
		return fail_input(err, "the data of %s is not base64", spec->name);
	return 0;
}

/* The first few elements show most mistakes. */
static int sample_fill(struct argument argument, const struct fixed_data *data,
		       const struct value *slots, struct error *err)
{
	uint64_t sample[16] = { 0 };

	argument.count = MIN(argument.count, ARRAY_SIZE(sample));
	return data->fill ? argument_fixed_data(&argument, data, slots, sample, err) : 0;
}

static int check_argument(const struct workload *workload, size_t index, const struct value *slots,
			  struct error *err)
{
	struct argument argument;
	struct tensor_map map;
	struct launch launch;
	double tolerance;
	size_t count;

	if (argument_evaluate(workload, index, slots, &argument, err) < 0 ||
	    argument_tolerance(&argument, slots, &tolerance, err) < 0)
		return failure(err);
	if (argument.is_absent)
		return 0;
	count = argument.count;
	if (launch_evaluate(&argument.spec->prepare, slots, &launch, err) < 0 ||
	    (launch.entry && expr_count(argument.spec->prepared_size, slots, &count, err) < 0))
		return fail_at(err, "args[%zu] (%s): prepare", index, argument.spec->name);
	if (tensor_map_evaluate(&argument.spec->tensor_map, slots, count, &map, err) < 0)
		return fail_at(err, "args[%zu] (%s)", index, argument.spec->name);
	if (sample_fill(argument, &argument.spec->input, slots, err) < 0)
		return failure(err);
	return sample_fill(argument, &argument.spec->expected, slots, err);
}

static int check_has_output(const struct task *task, struct error *err)
{
	for (size_t i = 0; i < task->arg_count; i++)
		if (task_arg_is_output(&task->args[i]))
			return 0;
	return fail_input(err, "it has no output, so nothing can be checked; give the buffer with "
			       "the result the \"access\" write or readwrite");
}

int arguments_check(const struct workload *workload, const struct config *config, struct error *err)
{
	const struct task *task = workload->task;
	struct value slots[SLOT_COUNT], operations;
	struct launch launch;
	size_t threads;

	if (task_check_runnable(task, err) < 0)
		return failure(err);
	workload_bind(workload, config, slots);
	for (size_t i = 0; i < task->arg_count; i++)
		if (check_argument(workload, i, slots, err) < 0)
			return failure(err);
	for (size_t i = 0; i < task->launch_count; i++)
		if (launch_evaluate(&task->launches[i], slots, &launch, err) < 0)
			return failure(err);
	if (launch_threads(task, slots, &threads, err) < 0)
		return failure(err);
	if (task->operations && expr_number(task->operations, slots, &operations, err) < 0)
		return fail_at(err, "operations");
	return task->is_external ? 0 : check_has_output(task, err);
}
