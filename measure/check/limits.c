#include "measure/check/limits.h"

#include <float.h>
#include <math.h>

#include "measure/check/sensitivity.h"

/* An element may be off by this many times what it moved. */
#define MARGIN 4
/*
 * It may also be off by a share of what it adds to a baseline, on top of rounding. The fine share
 * applies where it leaves room for thousands of terms added one by one, and else the coarse one.
 */
#define FINE_SHARE (1.0 / 512)
#define COARSE_SHARE (1.0 / 16)
#define ACCUMULATED_ULPS 256
#define ROUNDING_MARGIN 8
/* What formulas such as 1 + erf(x) lose, in float32, where they are near zero. */
#define TAIL_ULPS 4
/* And what is left of terms that cancel exactly on paper, as in |a|^2 + |a|^2 - 2 a.a. */
#define RESIDUE_ULPS 32

/* The right content of one output, and how it responds. */
struct output {
	const struct sensitivity *sensitivity;
	const struct dtype *type;
	const void *expected;
	const struct response *responses;
	size_t count;
	double epsilon, least_normal;
	double typical, largest; /* magnitudes */
	double *limits;
};

/* slope * input + offset: most of a result, which hides the rest. */
struct baseline {
	const struct dtype *type;
	const void *input; /* NULL for a constant */
	double slope, offset;
};

static double expected_at(const struct output *o, size_t i)
{
	return dtype_value(o->type, o->expected, i);
}

static double ulp(const struct output *o, double magnitude)
{
	return o->epsilon * MAX(magnitude, o->least_normal);
}

/* Arithmetic on 16-bit types is done in wider ones, or is short. */
static double usual_ulps(const struct output *o)
{
	return o->type->bits == 16 ? 3 : 16;
}

static double movement(const struct response *response)
{
	return MAX(response->scattered, response->coherent);
}

static double largest_magnitude(const struct buffer *buffer, const void *content)
{
	double largest = 0;

	for (size_t i = 0; i < buffer->count; i++) {
		double size = fabs(dtype_value(buffer->type, content, i));

		if (isfinite(size))
			largest = MAX(largest, size);
	}
	return largest;
}

/* Unlike the mean, it is not ruled by the largest few. */
static double geometric_mean(const struct output *o)
{
	double sum = 0;
	size_t counted = 0;

	for (size_t i = 0; i < o->count; i++) {
		double value = fabs(expected_at(o, i));

		if (value > 0 && isfinite(value)) {
			sum += ilogb(value) + 0.5;
			counted++;
		}
	}
	return counted > 0 ? exp2(sum / (double)counted) : 0;
}

/* Such an element is small because its inputs are, and not because terms cancel. */
static bool follows_inputs(const struct output *o, size_t i)
{
	double moved = movement(&o->responses[i]);

	return moved > 0 && moved <= MARGIN * o->sensitivity->step * fabs(expected_at(o, i));
}

/* Where a tail is rounded to a few steps, single elements seem to follow their inputs by chance. */
static bool has_tail(const struct output *o, double tail)
{
	ptrdiff_t votes = 0;

	for (size_t i = 0; i < o->count; i++)
		if (expected_at(o, i) != 0 && o->type->tolerance * fabs(expected_at(o, i)) < tail)
			votes += follows_inputs(o, i) ? -1 : 1;
	return votes > 0;
}

/* The size of the terms that cancel in a tail: about 1, unless large inputs scale them. */
static double cancelled_size(const struct output *o)
{
	double scaled = MIN(o->largest, o->sensitivity->largest_input);

	return scaled > TAIL_ULPS ? scaled / TAIL_ULPS : MIN(o->typical, 1);
}

/* Limits a small element by its own size, which a tolerance scaled by the mean would not. */
static void limit_by_size(const struct output *o)
{
	const struct sensitivity *s = o->sensitivity;
	/* In fewer runs, an element is likelier to have moved little by chance. */
	double margin = MARGIN * exp2((MOST_SCATTERED_RUNS - s->scattered) / 2.0);
	double usual = geometric_mean(o), epsilon = MIN(o->epsilon, FLT_EPSILON);
	double unseen = s->is_partial ? o->type->tolerance * usual : 0;
	double tail = TAIL_ULPS * epsilon * cancelled_size(o);
	double residue = RESIDUE_ULPS * epsilon * usual;
	bool is_all_tail = has_tail(o, tail);

	for (size_t i = 0; i < o->count; i++) {
		double moved = movement(&o->responses[i]);

		o->limits[i] = o->type->tolerance * fabs(expected_at(o, i)) +
			       usual_ulps(o) * ulp(o, 0) + margin * moved +
			       (moved == 0 || expected_at(o, i) == 0 ? residue : 0) + unseen +
			       (is_all_tail || !follows_inputs(o, i) ? tail : 0);
	}
}

/* What element @i adds to the baseline, and the size of the terms that were rounded for it. */
static inline double signal_at(const struct output *o, const struct baseline *b, size_t i,
			       double *magnitude)
{
	double value = expected_at(o, i),
	       term = b->input ? b->slope * dtype_value(b->type, b->input, i) : 0;

	*magnitude = MAX(fabs(value), MAX(fabs(term), fabs(b->offset)));
	return value - term - b->offset;
}

/*
 * What rounding may do to an element. If n terms of one sign are summed, their errors grow with the
 * root of n, and that root is about the ratio of the two responses.
 */
static double rounding_at(const struct output *o, size_t i, double magnitude)
{
	const struct response *response = &o->responses[i];
	double unit = ulp(o, MAX(magnitude, response->scattered / o->sensitivity->step));
	double root = response->coherent / MAX(response->scattered, unit);

	return unit * (usual_ulps(o) + (o->type->bits == 16 ? 0 : ROUNDING_MARGIN * root));
}

/* Limits a small update, or a small signal on an offset, by its own size. */
static void limit_by_signal(const struct output *o, const struct baseline *b)
{
	double total = 0, noise = 0, mean, magnitude;
	size_t counted = 0, clear = 0;

	for (size_t i = 0; i < o->count; i++) {
		double signal = fabs(signal_at(o, b, i, &magnitude)), few = 4 * ulp(o, magnitude);

		if (signal > 0 && isfinite(signal)) {
			counted++;
			clear += signal > few;
			total += signal;
			noise += MAX(o->responses[i].rounding - few, 0);
		}
	}
	/* Then the baseline is the whole result, and the rest only its rounding. */
	if (clear <= counted / 10)
		return;
	mean = total / (double)counted;
	/* A baseline that hides little gives no limit below the type's tolerance. */
	if (FINE_SHARE * mean > o->type->tolerance * (o->largest + o->typical))
		return;
	for (size_t i = 0; i < o->count; i++) {
		double signal = fmax(fabs(signal_at(o, b, i, &magnitude)), mean);
		double limit = MIN(COARSE_SHARE * signal,
				   FINE_SHARE * signal + ACCUMULATED_ULPS * ulp(o, magnitude)) +
			       rounding_at(o, i, magnitude) +
			       ROUNDING_MARGIN * noise / (double)counted;

		if (limit < o->limits[i])
			o->limits[i] = limit;
	}
}

/* By least squares, updated one element at a time so that large offsets cost no digits. */
static struct baseline fitted(const struct output *o, struct baseline b)
{
	double mean_x = 0, mean_y = 0, xx = 0, xy = 0, count = 0;

	for (size_t i = 0; i < o->count; i++) {
		double x = b.input ? dtype_value(b.type, b.input, i) : 0, y = expected_at(o, i);
		double from_mean = x - mean_x;

		if (!isfinite(x) || !isfinite(y))
			continue;
		mean_x += from_mean / ++count;
		mean_y += (y - mean_y) / count;
		xx += from_mean * (x - mean_x);
		xy += from_mean * (y - mean_y);
	}
	b.slope = xx > 0 ? xy / xx : 0;
	b.offset = mean_y - b.slope * mean_x;
	return b;
}

static void limit_output(struct reference_output *ref, const struct sensitivity *s, size_t index)
{
	struct workload_buffers *buffers = ref->buffers;
	const struct dtype *type = buffers->args[index].type;
	const struct output o = {
		.sensitivity = s,
		.type = type,
		.expected = reference_expected(ref, index),
		.responses = s->responses[index],
		.count = buffers->args[index].count,
		.epsilon = ldexp(2, -(int)type->digits),
		.least_normal = ldexp(2, -dtype_max_exponent(type)),
		.typical = reference_header(ref)->typical[index],
		.largest = largest_magnitude(&buffers->args[index], reference_expected(ref, index)),
		.limits = reference_limits(ref, index),
	};
	struct baseline baseline = fitted(&o, (struct baseline){ 0 });

	limit_by_size(&o);
	limit_by_signal(&o, &baseline);
	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++) {
		if (!s->inputs[i] || buffers->args[i].count != o.count)
			continue;
		baseline = (struct baseline){ buffers->args[i].type, s->inputs[i], 1, 0 };
		limit_by_signal(&o, &baseline);
		baseline = fitted(&o, baseline);
		limit_by_signal(&o, &baseline);
	}
}

int limits_compute(struct reference_output *ref, struct candidate *candidate, struct error *err)
{
	CLEANUP(sensitivity_free) struct sensitivity sensitivity = { 0 };
	size_t count = workload_buffers_arg_count(ref->buffers);
	bool is_wanted[TASK_MAX_ARGS] = { 0 };

	for (size_t i = 0; i < count; i++)
		is_wanted[i] = reference_takes_limits(ref, i);
	if (sensitivity_measure(&sensitivity, candidate, is_wanted, err) < 0)
		return failure(err);
	ref->limits.size = ref->limit_count * sizeof(double);
	ref->limits.bytes = malloc(ref->limits.size);
	if (!ref->limits.bytes)
		return fail_memory(err);
	for (size_t i = 0; i < count; i++)
		if (is_wanted[i])
			limit_output(ref, &sensitivity, i);
	return 0;
}
