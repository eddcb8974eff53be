/* The functions that a dispatcher exports. Each picks a variant, and calls it or tells of it. */
#pragma once

#include "cli/source/selection.h"

/* They follow the variants in their file, unless they @stand_alone as a file of C. */
int text_add_dispatch_entries(struct text *text, const struct selection *selection,
			      bool stand_alone, struct error *err);
