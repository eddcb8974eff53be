/* Reading at indices, for the operators that are built on that. */
#pragma once

#include "graph/onnx/lower/build.h"

/* As ONNX's Gather. */
struct tensor *gathered(struct lowering *l, struct tensor *x, size_t axis, struct tensor *indices);
/* As GatherElements, except that the indices broadcast along the other axes. */
struct tensor *picked(struct lowering *l, struct tensor *x, size_t axis, struct tensor *indices);

/* The shape of the elements that @indices pick, both as graph/ops/pick.h has them. */
struct extent picked_extent(struct lowering *l, const struct tensor *x, size_t axis,
			    const struct tensor *indices);
/* Gives that form to the indices of GatherND or ScatterND, and the shape that ONNX has for it. */
struct tensor *listed_indices(struct lowering *l, const struct tensor *x, struct tensor *indices,
			      size_t batch_axes, struct extent *extent);
