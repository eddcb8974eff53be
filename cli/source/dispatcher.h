/* Prints several variants of a task, with an entry that picks one by its sizes and by the CPU. */
#pragma once

#include "cli/source/selection.h"

int text_add_dispatched(struct text *text, const struct selection_request *request,
			struct error *err);
/* Gives a new object, from file names to texts. One source in C or C++ is still one file. */
int dispatched_to_files(const struct selection_request *request, json_t **out, struct error *err);
