/* Whether an array is the one that was expected. */
#include <inttypes.h>
#include <math.h>

#include "graph/io/formats.h"

static double largest_finite(const struct array *array)
{
	int64_t count = is_real(array->type) ? extent_count(&array->extent) : 0;
	double largest = 0;

	for (int64_t i = 0; i < count; i++) {
		double magnitude = fabs(array_real(array, i));

		if (isfinite(magnitude) && magnitude > largest)
			largest = magnitude;
	}
	return largest;
}

/* 0 only for equal elements, and never NaN. */
static double distance(const struct array *actual, const struct array *expected, int64_t index)
{
	double a, b;

	if (!is_real(actual->type))
		return fabs((double)((__int128)array_integer(actual, index) -
				     array_integer(expected, index)));
	a = array_real(actual, index);
	b = array_real(expected, index);
	if (a == b || (isnan(a) && isnan(b)))
		return 0;
	return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

int array_compare(const struct array *actual, const struct array *expected, double tolerance,
		  double *difference, struct error *err)
{
	int64_t count = extent_count(&expected->extent), worst = 0, wrong = 0;
	double unit = largest_finite(expected), widest = 0;
	double allowed = unit > 0 ? tolerance * unit : 0;
	autotext excess = { 0 };

	*difference = INFINITY;
	if (!array_same_form(actual, expected))
		return fail(err, ERR_FAILED, "it is %s, but %s is expected",
			    array_format(actual->type, &actual->extent).string,
			    array_format(expected->type, &expected->extent).string);
	for (int64_t i = 0; i < count; i++) {
		double apart = distance(actual, expected, i);

		wrong += apart > allowed || isinf(apart);
		if (apart > widest) {
			widest = apart;
			worst = i;
		}
	}
	if (widest == 0 || unit > 0)
		*difference = widest == 0 ? 0 : widest / unit;
	if (wrong == 0)
		return 0;
	if (isfinite(*difference))
		text_printf(&excess, ": off by %.3g of the largest magnitude, where %g is allowed",
			    *difference, tolerance);
	return fail(err, ERR_FAILED,
		    "%s is %s, but %s is expected%s; wrong elements: %" PRId64 " of %" PRId64,
		    element_position(&expected->extent, worst).string,
		    element_format(actual, worst).string, element_format(expected, worst).string,
		    text_string(&excess), wrong, count);
}
