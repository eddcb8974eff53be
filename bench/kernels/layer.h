/* What the convolution races share: square float32 images, padded by half the filter. */
#pragma once

#include "base/error.h"

#define LAYER_WORDS 6
#define LAYER_USAGE "SIZE CHANNELS FILTERS FILTER STRIDE GROUPS"

struct layer {
	int64_t images, size, channels, filters, filter, stride, groups;
	int64_t pad, out_size;
	int64_t x_count, w_count, y_count;
	const float *x; /* images x size x size x channels */
	const float *w; /* filters x channels/groups x filter x filter */
	float *y;	/* images x out_size x out_size x filters */
};

/* Reads LAYER_WORDS words, and makes random data. */
int layer_init(struct layer *layer, int64_t images, char *const *words, struct error *err);
double layer_operations(const struct layer *layer);
/* Checks a sample of y, with its first and last elements, in double precision. */
bool layer_is_right(const struct layer *layer);
