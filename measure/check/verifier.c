#include "measure/check/verifier.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"

/* A wrong output can send verify round in circles. */
#define SHORTEST_TIMEOUT 10
#define TIMEOUT_FACTOR 100
/* Far from any right result, yet its square does not overflow. */
#define OUTLANDISH 1e9
#define OUTLANDISH_16_BITS 3e4

static size_t arg_count(const struct verifier *v)
{
	return workload_buffers_arg_count(v->candidate->buffers);
}

void *verifier_output(const struct verifier *v, size_t index)
{
	return workload_buffers_is_output(v->candidate->buffers, index)
		       ? v->arguments.addresses[index]
		       : NULL;
}

static int read_argument(struct verifier *v, size_t index, struct error *err)
{
	const struct buffer *buffer = candidate_argument(v->candidate, index);

	return buffer_read(buffer, 0, buffer->bytes, v->arguments.addresses[index], err);
}

int verifier_restore(struct verifier *v, struct error *err)
{
	for (size_t i = 0; i < arg_count(v); i++)
		if (verifier_output(v, i) && read_argument(v, i, err) < 0)
			return failure(err);
	return 0;
}

int verifier_open(struct verifier *v, const struct candidate *candidate, double usual_seconds,
		  struct error *err)
{
	const struct backend *backend = candidate->buffers->handle.backend;

	*v = (struct verifier){ .candidate = candidate, .timeout = LONGEST_HOOK_SECONDS };
	if (usual_seconds > 0)
		v->timeout = fmax(SHORTEST_TIMEOUT, TIMEOUT_FACTOR * usual_seconds);
	for (size_t i = 0; i < arg_count(v); i++) {
		const struct buffer *buffer = candidate_argument(candidate, i);

		if (!buffer->memory)
			continue;
		/* The fork gives verify a copy of its own for nothing. */
		if (backend->host_address && !workload_buffers_is_output(candidate->buffers, i))
			v->arguments.addresses[i] = backend->host_address(buffer->memory);
		else if (hook_argument_make(&v->arguments, &candidate->plan, i, false, err) < 0 ||
			 read_argument(v, i, err) < 0)
			return failure(err);
	}
	return 0;
}

void verifier_close(struct verifier *v)
{
	hook_arguments_free(&v->arguments);
}

static int call_verify(struct verifier *v, struct hook_result *result, struct error *err)
{
	const struct candidate *candidate = v->candidate;
	autofree char *path = format_string("%s" VERIFY_BUILD, candidate->path);
	const struct hook hook = { path, &candidate->plan, &v->arguments,
				   candidate->buffers->heartbeat, v->timeout };

	candidate->buffers->forks++;
	if (workload_buffers_return_to_scratch(candidate->buffers, err) < 0 ||
	    hook_call(&hook, result, err) < 0)
		return failure(err);
	return result->has_returned && result->value == 0;
}

/* Returns the position of the first NaN, or -1 if there was none. */
static ssize_t replace_nans(const struct buffer *buffer, void *content)
{
	double size = buffer->type->bits == 16 ? OUTLANDISH_16_BITS : OUTLANDISH;
	ssize_t first = -1;

	for (size_t i = 0; i < buffer->count; i++) {
		if (isnan(dtype_value(buffer->type, content, i))) {
			/* Of both signs, for a maximum or a minimum, and with no sum near zero. */
			dtype_set_float(buffer->type, content, i, i % 2 ? -size / 3 : size);
			first = first < 0 ? (ssize_t)i : first;
		}
	}
	return first;
}

/*
 * The usual test, "wrong if the error is above the tolerance", lets NaN pass, and so the poison
 * too. If verify accepts an output of nothing but NaN, it must also accept large numbers where the
 * output has NaN, which shows that it never looks there.
 */
static int accepts_nans(struct verifier *v, size_t index, struct error *err)
{
	const struct buffer *buffer = candidate_argument(v->candidate, index);
	void *content = verifier_output(v, index);
	ssize_t first = replace_nans(buffer, content);
	struct hook_result result;
	int accepts;

	if (first < 0)
		return 1;
	accepts = call_verify(v, &result, err);
	if (accepts != 0)
		return accepts;
	for (size_t i = 0; i < buffer->count; i++)
		dtype_set_float(buffer->type, content, i, NAN);
	accepts = call_verify(v, &result, err);
	if (accepts <= 0)
		return accepts < 0 || read_argument(v, index, err) < 0 ? failure(err) : 1;
	snprintf(v->result.account, sizeof(v->result.account),
		 "reads NaN in %s, whose first is at %zd: it was not written, or is not a number",
		 buffer->name, first);
	return 0;
}

int verifier_accepts(struct verifier *v, struct error *err)
{
	int accepts = call_verify(v, &v->result, err);

	for (size_t i = 0; i < arg_count(v) && accepts > 0; i++)
		if (verifier_output(v, i) &&
		    candidate_argument(v->candidate, i)->type->class == DTYPE_FLOAT)
			accepts = accepts_nans(v, i, err);
	return accepts;
}
