/*
 * Winograd's method. conv2d_spread transforms each patch of x into the workspace, conv2d_multiply
 * does a product for each of a patch's POINTS, and conv2d transforms the results back.
 */
#pragma once

/* Both halves of the workspace are point x patch x channel. */
constexpr offset INPUT_PLANE = ROUND_UP(PATCHES * CHANNELS, 4),
		 PRODUCT_PLANE = ROUND_UP(PATCHES * FILTERS, 4);
constexpr offset PRODUCTS_AT = POINTS * INPUT_PLANE,
		 WORKSPACE_SIZE = PRODUCTS_AT + POINTS * PRODUCT_PLANE;

/* One thread's channel of one patch, which starts at that pixel of y. */
struct strand {
	offset channel, image, row, column;

	METHOD strand(offset number, offset channels)
	{
		offset patch = number / channels;

		channel = number % channels;
		image = patch / (PATCH_ROWS * PATCH_COLUMNS);
		row = patch / PATCH_COLUMNS % PATCH_ROWS * PATCH;
		column = patch % PATCH_COLUMNS * PATCH;
	}
};

LOOSE_KERNEL void conv2d_spread(PARAMETERS)
{
	const strand own(thread_number(), CHANNELS);
	real v[POINTS];

	if (own.image >= BATCH)
		return;
	UNROLLED
	for (int point = 0; point < POINTS; point++) {
		offset row = IN_ROW(own.row, point / SIDE),
		       column = IN_COLUMN(own.column, point % SIDE);
		bool exists = row >= 0 && row < IN_H && column >= 0 && column < IN_W;

		v[point] = exists ? x[X_START + IN_PIXEL(own.image, row, column) + own.channel] : 0;
	}
	transform_square<SIDE, SIDE>(v, [](real *line, int step) { transform_inputs(line, step); });
	UNROLLED
	for (int point = 0; point < POINTS; point++)
		workspace[point * INPUT_PLANE + thread_number()] = v[point];
}

PRODUCT_KERNEL void conv2d_multiply(PARAMETERS)
{
	job job = job_of(blockIdx.x);
	offset group = job.product / POINTS, point = job.product % POINTS;

	multiply(job, matrix<M, true, CHANNELS>{ workspace + point * INPUT_PLANE + group * K },
		 weights_of(packed, job),
		 output<real, FILTERS, false>{ workspace + PRODUCTS_AT + point * PRODUCT_PLANE +
					       group * N });
}

LOOSE_KERNEL void conv2d(PARAMETERS)
{
	const strand own(thread_number(), FILTERS);
	const auto result = results{ y, BIAS, RESIDUAL }(0);
	real v[POINTS];

	if (own.image >= BATCH)
		return;
	UNROLLED
	for (int point = 0; point < POINTS; point++)
		v[point] = workspace[PRODUCTS_AT + point * PRODUCT_PLANE + thread_number()];
	transform_square<SIDE, PATCH>(v,
				      [](real *line, int step) { transform_products(line, step); });
	UNROLLED
	for (int pixel = 0; pixel < PATCH * PATCH; pixel++) {
		offset row = own.row + pixel / PATCH, column = own.column + pixel % PATCH;

		if ((OUT_H % PATCH == 0 || row < OUT_H) && (OUT_W % PATCH == 0 || column < OUT_W))
			result.store_piece<1>(OUT_PIXEL(own.image, row, column) + own.channel,
					      own.channel,
					      &v[pixel / PATCH * SIDE + pixel % PATCH]);
	}
}
