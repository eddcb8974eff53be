/*
 * A two-dimensional convolution, as ONNX defines it, for one shape. x is n x h x w x c, with the
 * channels innermost, and so are y and the residual, with k channels. The bias has k elements.
 *
 * Launch conv2d_pack_weights(weights, packed) once. The weights are k x c/groups x r x s, and
 * packed has PACKED_SIZE elements. Then, for each convolution, launch these in order:
 *
 *     conv2d_spread     only if ALGORITHM is winograd2 or winograd4
 *     conv2d_multiply   likewise
 *     conv2d
 *
 * All three take (x, packed, bias, residual, y, workspace), less a bias or residual that the shape
 * does not have. The workspace has WORKSPACE_SIZE elements, and may be null if that is 0. No two
 * buffers may overlap.
 *
 * To a C compiler this file is only macros and the type "offset", so a host program can include it:
 *
 *     struct { const char *kernel; size_t global[3], local[3]; }
 *             packing = PACKING, launches[] = { LAUNCHES };
 */
#include "launches.cl"

#ifdef __OPENCL_VERSION__

#include "../common/epilogue.cl"

#define PARAMETERS                                                         \
	global const real *restrict x, global const real *restrict packed, \
		BIAS_PARAMETER RESIDUAL_PARAMETER global real *restrict y, \
		global real *restrict workspace

#include "weights.cl"

#if IS_WINOGRAD
#include "winograd.cl"
#elif ALGORITHM_IS(direct)
#include "direct.cl"
#else
#include "implicit.cl"
#endif

#endif
