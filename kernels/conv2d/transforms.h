/*
 * Winograd's F(PATCH, 3), for every back end: PATCH x PATCH outputs from SIDE x SIDE products.
 * A polynomial product is evaluated at SIDE points and interpolated. Each function transforms one
 * row or one column in place, whose elements are @step apart.
 */
#pragma once

#define AT(i) v[(i)*step]

#if ALGORITHM_IS(winograd2)

/* The points are 0, 1, -1 and infinity. */

INLINE void transform_weights(vector *v, int step)
{
	vector ends = AT(0) + AT(2), middle = AT(1);

	AT(3) = AT(2);
	AT(1) = (ends + middle) / 2;
	AT(2) = (ends - middle) / 2;
}

INLINE void transform_inputs(vector *v, int step)
{
	vector second = AT(1), third = AT(2);

	AT(0) -= third;
	AT(1) = third + second;
	AT(2) = third - second;
	AT(3) -= second;
}

INLINE void transform_products(vector *v, int step)
{
	AT(0) += AT(1) + AT(2);
	AT(1) += AT(3) - AT(2);
}

#else

/* The points are 0, ±NEAR, ±FAR and infinity. The usual 1 and 2 make 3 to 5 times the error. */
#define NEAR ((real)5 / 8)
#define FAR ((real)3 / 2)
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

INLINE void transform_weights(vector *v, int step)
{
	vector near = AT(0) + NEAR2 * AT(2), far = AT(0) + FAR2 * AT(2), middle = AT(1);

	AT(5) = AT(2);
	AT(0) /= NEAR2 * FAR2;
	AT(1) = (near + NEAR * middle) / (2 * NEAR2 * (NEAR2 - FAR2));
	AT(2) = (near - NEAR * middle) / (2 * NEAR2 * (NEAR2 - FAR2));
	AT(3) = (far + FAR * middle) / (2 * FAR2 * (FAR2 - NEAR2));
	AT(4) = (far - FAR * middle) / (2 * FAR2 * (FAR2 - NEAR2));
}

INLINE void transform_inputs(vector *v, int step)
{
	vector near_even = AT(4) - FAR2 * AT(2), near_odd = AT(3) - FAR2 * AT(1);
	vector far_even = AT(4) - NEAR2 * AT(2), far_odd = AT(3) - NEAR2 * AT(1);

	AT(0) = AT(4) - (NEAR2 + FAR2) * AT(2) + NEAR2 * FAR2 * AT(0);
	AT(5) = AT(5) - (NEAR2 + FAR2) * AT(3) + NEAR2 * FAR2 * AT(1);
	AT(1) = near_even + NEAR * near_odd;
	AT(2) = near_even - NEAR * near_odd;
	AT(3) = far_even + FAR * far_odd;
	AT(4) = far_even - FAR * far_odd;
}

INLINE void transform_products(vector *v, int step)
{
	vector near_even = AT(1) + AT(2), near_odd = AT(1) - AT(2);
	vector far_even = AT(3) + AT(4), far_odd = AT(3) - AT(4);

	AT(0) += near_even + far_even;
	AT(1) = NEAR * near_odd + FAR * far_odd;
	AT(2) = NEAR2 * near_even + FAR2 * far_even;
	AT(3) = AT(5) + NEAR2 * NEAR * near_odd + FAR2 * FAR * far_odd;
}

#endif

#undef AT
