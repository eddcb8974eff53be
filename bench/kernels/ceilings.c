/* No rivals, but what this core can do at best: a layer's multiply-adds alone, and its traffic
 * alone. */
#include "bench/kernels/conv_peer.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

enum {
	LANES = VECTOR_BYTES / sizeof(float),
	CHAINS = 12,
};

static volatile vector sink;

/* As the definition counts them, padding included. */
static void multiply_and_add(void *context)
{
	const struct layer *l = context;
	int64_t products = l->y_count * (l->w_count / l->filters);
	vector sums[CHAINS], factor = sink;

#pragma GCC unroll 12
	for (int i = 0; i < CHAINS; i++)
		sums[i] = sink;
	for (int64_t step = products / LANES / CHAINS; step > 0; step--) {
#pragma GCC unroll 12
		for (int i = 0; i < CHAINS; i++)
			sums[i] = sums[i] * factor + factor;
	}
#pragma GCC unroll 12
	for (int i = 0; i < CHAINS; i++)
		sink = sums[i];
}

/* Reads x and the weights once and writes y once, side by side and in order. */
static void stream(void *context)
{
	const struct layer *l = context;
	const volatile vector *x = (const vector *)l->x, *w = (const vector *)l->w;
	int64_t reads = l->x_count / l->y_count, x_at = 0;

	for (int64_t i = 0; i < l->y_count / LANES; i++) {
		vector last = { 0 };

		for (int64_t j = 0; j < reads; j++)
			last = x[x_at++];
		((vector *)l->y)[i] = last;
	}
	for (; x_at < l->x_count / LANES; x_at++)
		(void)x[x_at];
	for (int64_t i = 0; i < l->w_count / LANES; i++)
		(void)w[i];
}

int peer_enter(const struct layer *layer, int way, struct runner *out)
{
	const struct runner ceilings[] = {
		{ "ceiling:fma", multiply_and_add, (void *)layer },
		{ "ceiling:memory", stream, (void *)layer },
	};

	if (way == ARRAY_SIZE(ceilings))
		return -1;
	*out = ceilings[way];
	return 1;
}
