#include "measure/check/garbage.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"

/* Garbage may lie within a tolerance by chance, so one draw proves nothing. */
#define RANDOM_DRAWS 2
#define EXTREME_FLOAT 3e4

#define CURE_OF_CONSTANT                                                                          \
	"make verify stricter, or give the inputs a \"range\" that suits the kernel; if that is " \
	"a right result, mark the argument \"constant\": true"

enum garbage {
	GARBAGE_UNCHANGED,
	GARBAGE_ZEROS,
	GARBAGE_RANDOM,
	GARBAGE_HIGH,
	GARBAGE_LOW,
};

struct output {
	const struct buffer *buffer; /* NULL if the argument is no output */
	const struct task_arg *spec;
	void *before, *right; /* the call, and after it */
	size_t written;	      /* elements that differ between the two */
};

struct garbage_test {
	struct verifier *verifier;
	const struct task *task;
	struct output outputs[TASK_MAX_ARGS];
	bool has_written;
	struct random random;
	struct error *err;
};

static void garbage_test_free(struct garbage_test *t)
{
	for (size_t i = 0; i < TASK_MAX_ARGS; i++) {
		free(t->outputs[i].before);
		free(t->outputs[i].right);
	}
}

static bool is_written(const struct output *output, size_t element)
{
	const struct dtype *type = output->buffer->type;

	return dtype_load(type, output->before, element) !=
	       dtype_load(type, output->right, element);
}

static int read_output(struct garbage_test *t, size_t index)
{
	const struct candidate *candidate = t->verifier->candidate;
	const struct buffer *original = candidate_original(candidate, index);
	struct output *output = &t->outputs[index];

	output->buffer = candidate_argument(candidate, index);
	output->spec = &t->task->args[index];
	if (buffer_download(output->buffer, &output->right, t->err) < 0 ||
	    buffer_download(original->memory ? original : output->buffer, &output->before, t->err) <
		    0)
		return failure(t->err);
	if (!original->memory)
		memset(output->before, poison_bytes[0], output->buffer->bytes);
	for (size_t i = 0; i < output->buffer->count; i++)
		output->written += is_written(output, i);
	t->has_written |= output->written > 0;
	return 0;
}

static int garbage_test_open(struct garbage_test *t, struct verifier *verifier, struct error *err)
{
	*t = (struct garbage_test){ .verifier = verifier,
				    .task = verifier->candidate->buffers->workload->task,
				    .err = err };
	for (size_t i = 0; i < t->task->arg_count; i++)
		if (verifier_output(verifier, i) && read_output(t, i) < 0)
			return failure(err);
	return 0;
}

/* An integer never gets its right value. */
static uint64_t draw_element(struct garbage_test *t, const struct output *output, size_t element,
			     enum garbage kind)
{
	const struct dtype *type = output->buffer->type;
	uint64_t largest = UINT64_MAX >> (64 - type->digits), bits = random_next(&t->random);

	if (kind == GARBAGE_UNCHANGED || kind == GARBAGE_ZEROS)
		return kind == GARBAGE_ZEROS ? 0 : dtype_load(type, output->before, element);
	if (type->class == DTYPE_FLOAT)
		return dtype_encode_float(type, kind == GARBAGE_RANDOM
							? ldexp((double)bits, -63) - 1
						: kind == GARBAGE_HIGH ? EXTREME_FLOAT
								       : -EXTREME_FLOAT);
	if (kind == GARBAGE_RANDOM)
		bits &= largest & 0x3ff;
	else if (kind == GARBAGE_HIGH)
		bits = largest;
	else
		bits = type->class == DTYPE_SIGNED ? largest + 1 : 0;
	return bits ^ (bits == dtype_load(type, output->right, element));
}

/* A buffer that the kernel leaves alone may be what verify takes for an input, as in T1. */
static bool gets_garbage(const struct garbage_test *t, const struct output *output,
			 enum garbage kind)
{
	return output->buffer && (output->written > 0 || !t->has_written) &&
	       (kind == GARBAGE_RANDOM || !output->spec->is_constant);
}

/* 1 if verify accepts garbage in all outputs at once. @names gets theirs. */
static int accepts_everywhere(struct garbage_test *t, enum garbage kind, struct text *names)
{
	text_free(names);
	if (verifier_restore(t->verifier, t->err) < 0)
		return failure(t->err);
	for (size_t i = 0; i < t->task->arg_count; i++) {
		const struct output *output = &t->outputs[i];
		void *content = verifier_output(t->verifier, i);

		if (!gets_garbage(t, output, kind))
			continue;
		text_add_item(names, output->buffer->name);
		for (size_t j = 0; j < output->buffer->count; j++)
			dtype_store(output->buffer->type, content, j,
				    draw_element(t, output, j, kind));
	}
	return names->length > 0 ? verifier_accepts(t->verifier, t->err) : 0;
}

static int refuse(const struct garbage_test *t, const char *garbage, const char *names,
		  const char *cure)
{
	return fail_input(t->err, "the check could not fail: verify (%s) accepts %s %s; %s",
			  t->task->verify_entry, garbage, names, cure);
}

static int test_everywhere(struct garbage_test *t, enum garbage kind)
{
	autotext names = { 0 };
	int accepts = 1;

	for (int i = 0; i < (kind == GARBAGE_RANDOM ? RANDOM_DRAWS : 1) && accepts > 0; i++)
		accepts = accepts_everywhere(t, kind, &names);
	if (accepts <= 0)
		return accepts;
	if (kind == GARBAGE_RANDOM)
		return refuse(t, "random numbers in", text_string(&names),
			      "it must return 0 only for right outputs");
	return refuse(t, kind == GARBAGE_ZEROS ? "all zeros in" : "that nothing is written to",
		      text_string(&names), CURE_OF_CONSTANT);
}

/* 1 if verify accepts both extremes in that half of the written elements. */
static int ignores_half(struct garbage_test *t, size_t index, bool is_first)
{
	const struct output *output = &t->outputs[index];
	void *content = verifier_output(t->verifier, index);
	int accepts = 1;

	for (enum garbage kind = GARBAGE_HIGH; kind <= GARBAGE_LOW && accepts > 0; kind++) {
		if (verifier_restore(t->verifier, t->err) < 0)
			return failure(t->err);
		for (size_t i = 0, seen = 0; i < output->buffer->count; i++)
			if (is_written(output, i) && (seen++ < output->written / 2) == is_first)
				dtype_store(output->buffer->type, content, i,
					    draw_element(t, output, i, kind));
		accepts = verifier_accepts(t->verifier, t->err);
	}
	return accepts;
}

/* Such as the partial sums that one launch hands to the next. */
static bool may_be_intermediate(const struct task *task, size_t index)
{
	for (size_t i = 0; i + 1 < task->launch_count; i++)
		if (memchr(task->launches[i].args, (int)index, task->launches[i].arg_count))
			return true;
	return task->is_t1 || params_needed(task->args[index].size) > 0;
}

static int test_halves(struct garbage_test *t, size_t index)
{
	const struct output *output = &t->outputs[index];
	int second = ignores_half(t, index, false), first = second;

	if (second >= 0 && output->written > 1)
		first = ignores_half(t, index, true);
	if (first < 0)
		return failure(t->err);
	if (first && second)
		return may_be_intermediate(t->task, index)
			       ? 0
			       : refuse(t, "anything in", output->buffer->name,
					"check it, or if it is no result, make its access "
					"\"scratch\"");
	if (!first && !second)
		return 0;
	return refuse(
		t, first ? "anything in the first half of" : "anything in the second half of",
		output->buffer->name,
		"check all that the kernel writes; if that part is no result, mark the argument "
		"\"constant\": true");
}

int garbage_test_all(struct verifier *verifier, struct error *err)
{
	CLEANUP(garbage_test_free) struct garbage_test t = { 0 };

	if (garbage_test_open(&t, verifier, err) < 0 || test_everywhere(&t, GARBAGE_RANDOM) < 0 ||
	    test_everywhere(&t, GARBAGE_UNCHANGED) < 0 || test_everywhere(&t, GARBAGE_ZEROS) < 0)
		return failure(err);
	for (size_t i = 0; i < t.task->arg_count; i++)
		if (t.outputs[i].written > 0 && !t.outputs[i].spec->is_constant &&
		    test_halves(&t, i) < 0)
			return failure(err);
	return 0;
}

int garbage_test_unchanged(struct verifier *verifier, struct error *err)
{
	CLEANUP(garbage_test_free) struct garbage_test t = { 0 };

	return garbage_test_open(&t, verifier, err) < 0 ? failure(err)
							: test_everywhere(&t, GARBAGE_UNCHANGED);
}
