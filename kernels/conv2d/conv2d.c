/*
 * A two-dimensional convolution, as ONNX defines it, for one shape. x is n x h x w x c, with the
 * channels innermost, and so are y and the residual, with k channels. The bias has k elements.
 *
 * Pass the weights, k x c/groups x r x s, once through conv2d_pack_weights(), into
 * conv2d_packed_size() elements. Each call needs conv2d_workspace_size() elements of its own, which
 * may be none. No two arrays may overlap. They are fastest on a 64-byte boundary.
 */
#include "../common/parallel.h"
#include "../common/shares.h"
#include "../common/tile.h"

typedef ptrdiff_t offset;

#include "geometry.h"

/* Then a vector of filters is several whole groups, and their channels fit in a vector too. */
#define GROUP_BYTES (SHAPE_K / SHAPE_GROUPS * (DTYPE_IS(float32) ? 4 : 8))
#define HAS_SMALL_GROUPS (SHAPE_GROUPS > 1 && 16 % GROUP_BYTES == 0 && SHAPE_C <= SHAPE_K)

/* Small groups share a panel, and each lane has channels of its own. */
#if HAS_SMALL_GROUPS
#define PANEL_GROUPS 1
#else
#define PANEL_GROUPS SHAPE_GROUPS
#endif

struct layer {
	const real *x, *w;
	struct addends addends;
	real *y, *workspace;
};

/*
 * Each method cuts y into TILES x PANELS pieces, of pixels and of filters. It provides PACKED_SIZE,
 * WORKSPACE_SIZE (for one thread), pack_panel() and convolve().
 */
#if HAS_SMALL_GROUPS
#include "depthwise.h"
#elif ALGORITHM_IS(direct)
#include "direct.h"
#elif ALGORITHM_IS(implicit_gemm)
#include "implicit.h"
#else
#include "winograd.h"
#endif

#define SKIPS_PADDING (HAS_SMALL_GROUPS || ALGORITHM_IS(direct))
#if SKIPS_PADDING
#include "padding.h"
#endif

static void convolve_part(void *context, int part)
{
	struct layer layer = *(const struct layer *)context;

	if (WORKSPACE_SIZE > 0)
		layer.workspace += part * WORKSPACE_SIZE;
	convolve(&layer, share(TILES, SPLIT_ROWS, part), share(PANELS, SPLIT_COLUMNS, part));
}

void conv2d(const real *x, const real *packed, BIAS_PARAMETER RESIDUAL_PARAMETER real *y,
	    real *workspace)
{
	run_parts(convolve_part, &(struct layer){ x, packed, { BIAS, RESIDUAL }, y, workspace });
#if SKIPS_PADDING
	if (packed[FLAG_AT] != 0)
		add_padding_products(packed, y);
#endif
}

size_t conv2d_workspace_size(void)
{
	return THREADS * WORKSPACE_SIZE;
}

size_t conv2d_packed_size(void)
{
	return PACKED_SIZE + SKIPS_PADDING;
}

void conv2d_pack_weights(const real *w, real *packed)
{
	for (size_t panel = 0; panel < PANELS; panel++)
		pack_panel(w, panel, packed);
#if SKIPS_PADDING
	note_nonfinite_weights(packed);
#endif
}
