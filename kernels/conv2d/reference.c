/* What every conv2d is checked against: the definition, summed in double precision. */
#include "../common/reference.h"

#define FACTOR real
#include "definition.h"

void conv2d_reference(const real *x, const real *w, BIAS_PARAMETER RESIDUAL_PARAMETER real *y,
		      const real *workspace)
{
	(void)workspace;
	for (long at = 0; at < SHAPE_N * out_h * out_w * SHAPE_K; at++)
		y[at] = finish(sum_at(x, w, at), BIAS, (size_t)(at % SHAPE_K), RESIDUAL,
			       (size_t)at);
}
