#include "measure/check/comparison.h"

#include <math.h>

double mean_magnitude(const struct buffer *buffer, const void *content)
{
	const struct dtype *type = buffer->type;
	const double poisons[] = { dtype_decode(type, poison_element(type, 0)),
				   dtype_decode(type, poison_element(type, 1)) };
	double share = 1 / (double)buffer->count, sum = 0;
	size_t counted = 0;

	for (size_t i = 0; i < buffer->count; i++) {
		double value = dtype_value(type, content, i);

		if (isfinite(value) && value != poisons[0] && value != poisons[1]) {
			sum += fabs(value) * share;
			counted++;
		}
	}
	return counted > 0 ? sum * ((double)buffer->count / (double)counted) : 0;
}

/* In a scaled error, the typical magnitude covers results in which terms cancel. */
static inline double allowed_error(const struct comparison *c, size_t element, double expected)
{
	enum error_measure measure = c->spec->measure;
	double allowed = c->tolerance * (measure == ERROR_SCALED     ? fabs(expected) + c->typical
					 : measure == ERROR_RELATIVE ? fabs(expected)
								     : 1);

	return c->limits && c->limits[element] < allowed ? c->limits[element] : allowed;
}

bool comparison_accepts(struct comparison *c, size_t element, uint64_t bits)
{
	const struct dtype *type = c->buffer->type;
	uint64_t expected_bits = dtype_load(type, c->expected, element);
	double expected, got;

	if (bits == expected_bits)
		return true;
	if (type->class != DTYPE_FLOAT && c->tolerance == 0)
		return false;
	expected = dtype_decode(type, expected_bits);
	got = dtype_decode(type, bits);
	if (!isfinite(expected) || !isfinite(got))
		return isnan(expected) && isnan(got);
	if (c->spec->measure != ERROR_TOTAL)
		return fabs(got - expected) <= allowed_error(c, element, expected);
	c->total_error += fabs(got - expected);
	return c->total_error <= c->tolerance;
}

/* A fast path: outputs have millions of elements, and nearly all are plainly right. */
static bool run_is_plainly_right(const struct comparison *c, const void *piece, size_t at,
				 size_t element)
{
	double got[DTYPE_RUN], expected[DTYPE_RUN];
	unsigned within = 0;

	if (c->buffer->type->class != DTYPE_FLOAT || c->spec->measure == ERROR_TOTAL)
		return false;
	dtype_decode_run(c->buffer->type, piece, at, got);
	dtype_decode_run(c->buffer->type, c->expected, element, expected);
	for (size_t i = 0; i < DTYPE_RUN; i++)
		within += fabs(got[i] - expected[i]) < allowed_error(c, element + i, expected[i]);
	return within == DTYPE_RUN;
}

static int fail_element(const struct comparison *c, size_t element, uint64_t bits, unsigned poison,
			struct error *err)
{
	const struct dtype *type = c->buffer->type;
	int digits = type->bits == 64 ? 17 : 10;

	if (c->spec->access == ACCESS_WRITE && bits == poison_element(type, poison))
		return fail(err, ERR_CANDIDATE,
			    "%s[%zu] was not written, or was read before it was", c->buffer->name,
			    element);
	return fail(err, ERR_CANDIDATE, "%s[%zu] is %.*g, but should be %.*g%s", c->buffer->name,
		    element, digits, dtype_decode(type, bits), digits,
		    dtype_value(type, c->expected, element),
		    c->total_error > c->tolerance
			    ? ", and the errors up to there sum to over the tolerance"
			    : "");
}

int comparison_run(struct comparison c, unsigned poison, struct error *err)
{
	const struct dtype *type = c.buffer->type;
	void *piece = c.buffer->handle->staging;

	for (size_t done = 0; done < c.buffer->bytes; done += STAGING_BYTES) {
		size_t bytes = MIN(c.buffer->bytes - done, STAGING_BYTES),
		       first = done * 8 / type->bits;
		size_t count = MIN(bytes * 8 / type->bits, c.buffer->count - first);

		if (buffer_read(c.buffer, done, bytes, piece, err) < 0)
			return failure(err);
		if (memcmp(piece, (const char *)c.expected + done, bytes) == 0)
			continue;
		for (size_t i = 0; i < count; i++) {
			uint64_t bits = dtype_load(type, piece, i);

			if (i % DTYPE_RUN == 0 && count - i >= DTYPE_RUN &&
			    run_is_plainly_right(&c, piece, i, first + i))
				i += DTYPE_RUN - 1;
			else if (!comparison_accepts(&c, first + i, bits))
				return fail_element(&c, first + i, bits, poison, err);
		}
	}
	return 0;
}
