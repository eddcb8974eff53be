#include "measure/check/dissent.h"

#include <math.h>

#include "base/memory.h"
#include "protocol/race.h"

/* Different outputs that are kept to compare later ones with. */
#define MAX_VERSIONS 4

static bool is_unwritten(const struct buffer *buffer, const void *before, size_t element,
			 uint64_t bits)
{
	return bits == (before ? dtype_load(buffer->type, before, element)
			       : poison_element(buffer->type, 0));
}

/*
 * Counts the elements that differ by more than the type's tolerance. False if one was skipped, as
 * zero and NaN suggest too: it is common for many configs to skip the same work.
 */
static bool count_differences(struct checker *c, size_t index, size_t *count, struct error *err)
{
	struct comparison comparison = reference_comparison(c->ref, c->candidate, 0, index);
	const struct buffer *buffer = comparison.buffer,
			    *original = candidate_original(c->candidate, index);
	autofree void *got = NULL;
	autofree void *before = NULL;

	if (buffer_download(buffer, &got, err) < 0 ||
	    (original->memory && buffer_download(original, &before, err) < 0))
		return false;
	comparison.limits = NULL;
	for (size_t i = 0; i < buffer->count; i++) {
		uint64_t bits = dtype_load(buffer->type, got, i);

		if (comparison_accepts(&comparison, i, bits))
			continue;
		if (is_unwritten(buffer, before, i, bits) ||
		    !isfinite(dtype_decode(buffer->type, bits)))
			return false;
		++*count;
	}
	return mean_magnitude(buffer, got) > 0 || reference_header(c->ref)->typical[index] == 0;
}

static bool is_other_result(struct checker *c, struct error *err)
{
	size_t differences = 0;

	for (size_t i = 0; i < workload_buffers_arg_count(c->ref->buffers); i++)
		if (workload_buffers_is_output(c->ref->buffers, i) &&
		    !count_differences(c, i, &differences, err))
			return false;
	return differences > 0;
}

static bool was_given_before(struct checker *c, struct error *err)
{
	for (unsigned version = 1; version <= MAX_VERSIONS; version++) {
		CLEANUP(reference_close) struct reference_output other = { 0 };

		if (reference_open_version(&other, c->ref->buffers, version, err) < 0)
			return false;
		if (!reference_header(&other)) {
			if (reference_reset(&other, err) == 0 &&
			    reference_capture(&other, c->candidate, err) == 0)
				reference_save(&other, err);
			return false;
		}
		if (reference_compare(&other, c->candidate, 0, err) == 0)
			return true;
	}
	return false;
}

/* The verdict stands whatever goes wrong here. */
void note_dissent(struct checker *c)
{
	const struct workload_buffers *buffers = c->ref->buffers;
	struct check_state state = { 0 };
	struct error ignored, verdict = *c->err;
	struct checker again = { c->ref, c->candidate, &state, false, &ignored };

	if (task_knows_outputs(buffers->workload->task) || buffers->is_nearby ||
	    buffers->is_corrupt || !c->ref->outputs.is_saved)
		return;
	if (checker_change_inputs(&again, buffers->inputs, OUTLIER_NONE) == 0 &&
	    checker_call(&again, 0) == 0 && is_other_result(&again, &ignored) &&
	    was_given_before(&again, &ignored))
		error_set(c->err, ERR_CANDIDATE, "%s; " SHARED_OUTPUT_REASON, verdict.message);
}
