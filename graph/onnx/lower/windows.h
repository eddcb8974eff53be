/* Windows as ONNX's attributes give them, and the convolution, for what is built on those. */
#pragma once

#include "graph/onnx/lower/build.h"
#include "graph/ops/window.h"

enum auto_pad {
	NOTSET,
	VALID,
	SAME_UPPER,
	SAME_LOWER,
};

/* From the attribute @name: @count numbers, or none. */
int read_window_list(struct lowering *lowering, const char *name, size_t count,
		     struct integers *out, struct error *err);
/* For a window of @sizes. Returns the attribute auto_pad, which it does not apply. */
int read_window_attributes(struct lowering *lowering, const struct integers *sizes,
			   struct window *window, struct error *err);

lower_function lower_conv;
/* With the attributes "group" and @name, in place of the node's own. */
struct tensor *convolved(struct lowering *l, int64_t groups, const char *name,
			 const struct integers *list, struct tensor *const *inputs, size_t count);
