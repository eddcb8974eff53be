#include "measure/check/self_test.h"

#include <math.h>

#define CURE_OF_INPUTS                                                                       \
	"give the inputs a \"range\" or a \"fill\" that suits the kernel, or if that is as " \
	"it should be, mark the argument \"constant\": true"

struct output {
	const struct reference_output *ref;
	size_t index;
	const struct buffer *buffer;
	const void *expected;
	void *before;			    /* a call; NULL if that is poison */
	size_t written, nonzero, nonfinite; /* counts of elements */
};

static void output_free(struct output *output)
{
	free(output->before);
}

static bool is_written(const struct output *output, size_t element)
{
	const struct dtype *type = output->buffer->type;

	if (!output->before)
		return !reference_leaves_alone(output->ref, output->index, element);
	return dtype_load(type, output->before, element) !=
	       dtype_load(type, output->expected, element);
}

static int output_read(struct output *output, const struct reference_output *ref, size_t index,
		       struct error *err)
{
	const struct buffer *input = workload_buffers_input(ref->buffers, index);

	*output = (struct output){ .ref = ref,
				   .index = index,
				   .buffer = &ref->buffers->args[index],
				   .expected = reference_expected(ref, index) };
	if (input && buffer_download(input, &output->before, err) < 0)
		return failure(err);
	for (size_t i = 0; i < output->buffer->count; i++) {
		double value = dtype_value(output->buffer->type, output->expected, i);

		if (is_written(output, i)) {
			output->written++;
			output->nonzero += value != 0;
			output->nonfinite += !isfinite(value);
		}
	}
	return 0;
}

/* To zero some elements of a buffer, and not others, is a result. */
static bool is_all_zeros(const struct output *output)
{
	return output->nonzero == 0 &&
	       (!output->before || reference_header(output->ref)->typical[output->index] == 0);
}

/* Why a kernel that computes nothing would match the output, or NULL. */
static const char *why_blank(const struct output *output, double nonfinite_share)
{
	if (output->written == 0)
		return "left unchanged";
	if (is_all_zeros(output))
		return "all zeros";
	if ((double)output->nonfinite > nonfinite_share * (double)output->written)
		return "mostly NaN or infinite";
	return NULL;
}

/* What a task spells out is as it should be. */
static bool may_be_blank(const struct task_arg *spec)
{
	return spec->is_constant || fixed_data_is_given(&spec->expected);
}

int self_test_outputs(const struct reference_output *ref, double nonfinite_share, struct error *err)
{
	const struct task *task = ref->buffers->workload->task;
	bool has_blank = false, has_other = false;

	for (size_t i = 0; i < task->arg_count; i++) {
		CLEANUP(output_free) struct output output = { 0 };
		const char *why;

		if (!task_arg_is_output(&task->args[i]))
			continue;
		if (output_read(&output, ref, i, err) < 0)
			return failure(err);
		why = may_be_blank(&task->args[i]) ? NULL : why_blank(&output, nonfinite_share);
		has_other |= !why;
		has_blank |= why != NULL;
		if (why)
			error_set(err, ERR_INPUT,
				  "the check could not fail: the right content of %s is %s; %s",
				  output.buffer->name, why,
				  task->is_t1 ? "give the inputs values in a range that suits the "
						"kernel"
					      : CURE_OF_INPUTS);
		if (why && (!task->is_t1 || output.nonfinite > 0))
			return failure(err);
	}
	return has_blank && !has_other ? failure(err) : 0;
}

static bool accepts_zeros(const struct output *output, struct comparison c)
{
	for (size_t i = 0; i < output->buffer->count; i++)
		if ((output->before || is_written(output, i)) && !comparison_accepts(&c, i, 0))
			return false;
	return true;
}

/* The tail is the later half of what is written. Poison is so far off that it always shows. */
static bool accepts_unchanged_tail(const struct output *output, struct comparison c)
{
	for (size_t i = 0, seen = 0; i < output->buffer->count; i++)
		if (is_written(output, i) && ++seen > output->written / 2 &&
		    !comparison_accepts(&c, i, dtype_load(c.buffer->type, output->before, i)))
			return false;
	return true;
}

static int test_tolerance(const struct reference_output *ref, const struct candidate *candidate,
			  size_t index, struct error *err)
{
	struct comparison c = reference_comparison(ref, candidate, 0, index);
	CLEANUP(output_free) struct output output = { 0 };
	const char *accepted;

	if (output_read(&output, ref, index, err) < 0)
		return failure(err);
	if (why_blank(&output, 1))
		return 0;
	if (accepts_zeros(&output, c))
		accepted = "all zeros";
	else if (output.before && accepts_unchanged_tail(&output, c))
		accepted = "left half unchanged";
	else
		return 0;
	return fail_input(err, "the check could not fail: %s would pass if it were %s; %s",
			  c.buffer->name, accepted,
			  c.spec->states_tolerance
				  ? "lower its \"tolerance\", or leave that and \"error\" out"
				  : "it is lost in rounding, so " CURE_OF_INPUTS);
}

int self_test_tolerances(const struct reference_output *ref, const struct candidate *candidate,
			 struct error *err)
{
	for (size_t i = 0; i < workload_buffers_arg_count(ref->buffers); i++)
		if (workload_buffers_is_output(ref->buffers, i) &&
		    !workload_buffers_arg(ref->buffers, i)->is_constant &&
		    test_tolerance(ref, candidate, i, err) < 0)
			return failure(err);
	return 0;
}
