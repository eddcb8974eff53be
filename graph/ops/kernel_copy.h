/* The kernel that copies elements from one layout to another. */
#pragma once

#include "graph/ops/kernel.h"

/* A whole kernel, which copies the elements of an array like @like. */
void kernel_copy(struct kernel *kernel, const struct array *like, const struct layout *from,
		 const struct layout *to);
