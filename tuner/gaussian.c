/* The covariance of two configs is exp(-distance), so it is a product of one factor per axis. */
#include "tuner/gaussian.h"

#include <assert.h>
#include <math.h>

#include "base/memory.h"

#define NOISE 0.01f

/* The logarithm of an axis's weight has a normal prior, and moves by a bounded step. */
#define WEIGHT_STIFFNESS 2.0f
#define STIFFNESS_PER_POINT 0.125f
#define LONGEST_STEP 0.5f

#define LANES 4
static_assert(GAUSSIAN_MAX_POINTS % (4 * LANES) == 0, "covariances() takes four vectors at once");
#define CACHED_STEPS 128

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t lane_mask __attribute__((vector_size(LANES * sizeof(float))));

/* A number for each point, and zeros up to the end of the last vector. */
union row {
	float at[GAUSSIAN_MAX_POINTS];
	lanes vectors[GAUSSIAN_MAX_POINTS / LANES];
};

struct dimension {
	float weight, next_log_weight;
	int steps[GAUSSIAN_MAX_POINTS]; /* of the points */
	int cached_steps[CACHED_STEPS];
	union row factors[CACHED_STEPS]; /* between a step and each point */
};

struct gaussian {
	const struct axes *axes;
	size_t count, vector_count;
	size_t known;				 /* the first points, which have values */
	union row cholesky[GAUSSIAN_MAX_POINTS]; /* by columns, without the diagonal */
	union row inverse_diagonal;
	union row inverse[GAUSSIAN_MAX_POINTS]; /* of that triangle, while learning */
	union row coefficients;			/* of the covariances, in the mean */
	struct dimension dimensions[];
};

struct gaussian *gaussian_new(const struct axes *axes)
{
	struct gaussian *g = xcalloc(1, sizeof(*g) + axes->count * sizeof(*g->dimensions));

	g->axes = axes;
	return g;
}

static const lanes *factors_of(struct gaussian *g, size_t at, const struct config *config)
{
	const struct axis *axis = &g->axes->items[at];
	struct dimension *dimension = &g->dimensions[at];
	int step = axis_step(axis, config);
	size_t slot = (size_t)step % CACHED_STEPS;
	union row *row = &dimension->factors[slot];

	if (dimension->cached_steps[slot] != step) {
		dimension->cached_steps[slot] = step;
		*row = (union row){ 0 };
		for (size_t i = 0; i < g->count; i++)
			row->at[i] = expf(-dimension->weight *
					  axis_distance(axis, step, dimension->steps[i]));
	}
	return row->vectors;
}

static void covariances(struct gaussian *g, const struct config *config, union row *out)
{
	const lanes *factors[MAX_AXES];
	size_t axis_count = g->axes->count;

	for (size_t i = 0; i < axis_count; i++)
		factors[i] = factors_of(g, i, config);
	/* Four at once, since each multiplication must wait for the one before it. */
	for (size_t v = 0; v < g->vector_count; v += 4) {
		lanes a = { 1, 1, 1, 1 }, b = a, c = a, d = a;

		for (size_t i = 0; i < axis_count; i++) {
			a *= factors[i][v];
			b *= factors[i][v + 1];
			c *= factors[i][v + 2];
			d *= factors[i][v + 3];
		}
		memcpy(&out->vectors[v], (lanes[]){ a, b, c, d }, 4 * sizeof(lanes));
	}
}

/* In these two, one of the rows is zero before @from. */
static float dot(const struct gaussian *g, const union row *a, const union row *b, size_t from)
{
	lanes sum = { 0 };

	for (size_t v = from / LANES; v < g->vector_count; v++)
		sum += a->vectors[v] * b->vectors[v];
	return sum[0] + sum[1] + sum[2] + sum[3];
}

static void subtract_scaled(const struct gaussian *g, union row *row, const union row *other,
			    float scale, size_t from)
{
	for (size_t v = from / LANES; v < g->vector_count; v++)
		row->vectors[v] -= scale * other->vectors[v];
}

/* Solves against the triangle's rows @from to @end. @row is zero before them, and after. */
static void solve_forward(const struct gaussian *g, union row *row, size_t from, size_t end)
{
	for (size_t i = from; i < end; i++) {
		row->at[i] *= g->inverse_diagonal.at[i];
		subtract_scaled(g, row, &g->cholesky[i], row->at[i], i + 1);
	}
	for (size_t i = end; i < g->count; i++)
		row->at[i] = 0;
}

static void factorise(struct gaussian *g, const struct config *points)
{
	for (size_t i = 0; i < g->count; i++) {
		union row *column = &g->cholesky[i];

		covariances(g, &points[i], column);
		for (size_t j = 0; j < i; j++)
			subtract_scaled(g, column, &g->cholesky[j], g->cholesky[j].at[i], i);
		g->inverse_diagonal.at[i] = 1 / sqrtf(fmaxf(column->at[i], 0) + NOISE);
		for (size_t j = 0; j < g->count; j++)
			column->at[j] *= j > i ? g->inverse_diagonal.at[i] : 0;
	}
}

void gaussian_set_points(struct gaussian *g, const struct config *points, size_t count)
{
	assert(count <= GAUSSIAN_MAX_POINTS);
	g->count = count;
	g->vector_count = (count + LANES - 1) / LANES;
	for (size_t at = 0; at < g->axes->count; at++) {
		struct dimension *dimension = &g->dimensions[at];

		dimension->weight = expf(dimension->next_log_weight);
		memset(dimension->cached_steps, -1, sizeof(dimension->cached_steps));
		for (size_t i = 0; i < count; i++)
			dimension->steps[i] = axis_step(&g->axes->items[at], &points[i]);
	}
	factorise(g, points);
}

void gaussian_whiten(const struct gaussian *g, float *values, size_t count)
{
	union row row = { 0 };

	memcpy(row.at, values, count * sizeof(float));
	solve_forward(g, &row, 0, count);
	memcpy(values, row.at, count * sizeof(float));
}

void gaussian_set_values(struct gaussian *g, const float *values, size_t count)
{
	union row *row = &g->coefficients;

	g->known = count;
	*row = (union row){ 0 };
	memcpy(row->at, values, count * sizeof(float));
	solve_forward(g, row, 0, count);
	for (size_t i = count; i-- > 0;)
		row->at[i] =
			(row->at[i] - dot(g, &g->cholesky[i], row, i)) * g->inverse_diagonal.at[i];
}

/* Adds the part of the log likelihood's gradient that pairs point @i with the earlier ones. */
static void add_slopes(struct gaussian *g, const struct config *points, size_t i, float variance,
		       float *slopes)
{
	const float *coefficients = g->coefficients.at;
	union row pulls = { 0 };

	covariances(g, &points[i], &pulls);
	for (size_t j = 0; j < i; j++)
		pulls.at[j] *= dot(g, &g->inverse[i], &g->inverse[j], i) -
			       coefficients[i] * coefficients[j] / variance;
	for (size_t at = 0; at < g->axes->count; at++) {
		const struct dimension *dimension = &g->dimensions[at];

		for (size_t j = 0; j < i; j++)
			slopes[at] += pulls.at[j] * dimension->weight *
				      axis_distance(&g->axes->items[at], dimension->steps[i],
						    dimension->steps[j]);
	}
}

void gaussian_learn(struct gaussian *g, const struct config *points, float variance)
{
	float stiffness = WEIGHT_STIFFNESS + STIFFNESS_PER_POINT * (float)g->known;
	float slopes[MAX_AXES] = { 0 };

	for (size_t i = 0; i < g->known; i++) {
		g->inverse[i] = (union row){ 0 };
		g->inverse[i].at[i] = 1;
		solve_forward(g, &g->inverse[i], i, g->known);
		add_slopes(g, points, i, variance, slopes);
	}
	for (size_t at = 0; at < g->axes->count; at++) {
		float *log_weight = &g->dimensions[at].next_log_weight;
		float step = (slopes[at] - WEIGHT_STIFFNESS * *log_weight) / stiffness;

		*log_weight += fmaxf(-LONGEST_STEP, fminf(step, LONGEST_STEP));
	}
}

float gaussian_mean(struct gaussian *g, const struct config *config)
{
	union row row;

	covariances(g, config, &row);
	return dot(g, &row, &g->coefficients, 0);
}

/* Knowing more points than the nearest can only lower the variance. */
struct prediction gaussian_predict_quickly(struct gaussian *g, const struct config *config)
{
	lanes most = { 0 };
	float nearest = 0;
	union row row;

	covariances(g, config, &row);
	for (size_t v = 0; v < g->vector_count; v++) {
		lane_mask higher = row.vectors[v] > most;

		most = (lanes)(((lane_mask)row.vectors[v] & higher) | ((lane_mask)most & ~higher));
	}
	for (size_t i = 0; i < LANES; i++)
		nearest = MAX(nearest, most[i]);
	return (struct prediction){ dot(g, &row, &g->coefficients, 0),
				    1 - nearest * nearest / (1 + NOISE) };
}

struct prediction gaussian_predict(struct gaussian *g, const struct config *config)
{
	union row row = { 0 };
	struct prediction prediction;

	covariances(g, config, &row);
	prediction.mean = dot(g, &row, &g->coefficients, 0);
	solve_forward(g, &row, 0, g->count);
	prediction.variance = fmaxf(1 - dot(g, &row, &row, 0), 1e-6f);
	return prediction;
}
