/* What every attention is checked against: the definition, in double precision. */
#include <math.h>
#include <stdlib.h>

#include "masks.h"

static const long heads = SHAPE_HEADS, queries = SHAPE_QUERIES, keys = SHAPE_KEYS;
static const long depth = SHAPE_DEPTH, value_depth = SHAPE_VALUE_DEPTH;
static const long shared_heads = SHAPE_HEADS / SHAPE_GROUP;

#if MASK_IS(none)
#define MASK_PARAMETER
#define MASK_ROW(row) NULL
#else
#define MASK_PARAMETER const float *mask,
#define MASK_ROW(row) (mask + (row)*keys)
#endif

static double score_of(const float *query, const float *key, double mask)
{
	double sum = 0;

	for (long p = 0; p < depth; p++)
		sum += (double)query[p] * key[p];
	return mask <= HIDING_MASK ? mask : sum * (float)SHAPE_SCALE + mask;
}

/* @numbers has room for a score for each key, and then a sum for each feature. */
static void attend(const float *query, const float *k, const float *v, const float *mask,
		   long visible, double *numbers, float *out)
{
	double largest = -INFINITY, total = 0, *sums = numbers + keys;

	for (long key = 0; key < visible; key++) {
		numbers[key] =
			score_of(query, k + key * shared_heads * depth, mask ? mask[key] : 0);
		largest = fmax(largest, numbers[key]);
	}
	for (long p = 0; p < value_depth; p++)
		sums[p] = 0;
	for (long key = 0; key < visible; key++) {
		double weight = exp(numbers[key] - largest);

		total += weight;
		for (long p = 0; p < value_depth; p++)
			sums[p] += weight * v[key * shared_heads * value_depth + p];
	}
	for (long p = 0; p < value_depth; p++)
		out[p] = SHAPE_GUARDED && isnan(total) ? 0 : (float)(sums[p] / total);
}

void attention_reference(const float *q, const float *k, const float *v, MASK_PARAMETER float *out,
			 const float *workspace)
{
	double *numbers = malloc((keys + value_depth) * sizeof(*numbers));

	(void)workspace;
	if (!numbers)
		abort();
	for (long i = 0; i < SHAPE_BATCH * heads * queries; i++) {
		long sequence = i / queries / heads, head = i / queries % heads,
		     query = i % queries;
		long row = (sequence * queries + query) * heads + head;
		long shared = sequence * keys * shared_heads + head / SHAPE_GROUP;

		attend(q + row * depth, k + shared * depth, v + shared * value_depth,
		       MASK_ROW(MASK_IS(keys)	 ? sequence
				: MASK_IS(pairs) ? sequence * queries + query
						 : i),
		       SHAPE_CAUSAL ? query + keys - queries + 1 : keys, numbers,
		       out + row * value_depth);
	}
	free(numbers);
}
