/* The shortest decimal for a float32. A double has enough bits to spare to search for it. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "graph/io/formats.h"

#define LOG10_OF_2 0.30102999566398120
/* Well above the relative error of the few roundings here. */
#define DOUBT 0x1p-48

/* @scale is 10**-exponent. */
static bool reads_back(struct decimal decimal, double scale, float value)
{
	double near = decimal.digits / scale;
	char text[32];

	if ((float)(near * (1 - DOUBT)) == (float)(near * (1 + DOUBT)))
		return (float)near == value;
	/* About halfway between two floats. Readers that round twice must agree with the others. */
	snprintf(text, sizeof(text), "%" PRIu32 "e%d", decimal.digits, decimal.exponent);
	return strtof(text, NULL) == value && (float)strtod(text, NULL) == value;
}

static struct decimal without_end_zeros(struct decimal decimal)
{
	for (; decimal.digits % 10 == 0; decimal.exponent++)
		decimal.digits /= 10;
	return decimal;
}

/*
 * The search starts with steps wider than the gap between floats. At most one of those reads back,
 * so no shorter decimal is missed: it would be that one, with zeros at its end.
 */
struct decimal shortest_decimal(float value)
{
	int gap_log2 = MAX(ilogbf(value) + 1, FLT_MIN_EXP) - FLT_MANT_DIG;
	int exponent = (int)floor(gap_log2 * LOG10_OF_2) + 1;
	double scale = pow(10, -exponent);

	for (;; exponent--) {
		double steps = value * scale, nearest = rint(steps);
		struct decimal near = { (uint32_t)nearest, exponent };
		struct decimal above = { near.digits + 1, exponent };

		if (reads_back(near, scale, value))
			return without_end_zeros(near);
		/* A power of two has more room above it than below. */
		if (nearest < steps && reads_back(above, scale, value))
			return without_end_zeros(above);
		scale *= 10;
	}
}
