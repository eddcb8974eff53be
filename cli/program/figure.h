/* The figure in a line that a command printed. */
#pragma once

#include "base/error.h"

struct figure {
	double value;
	/* Of the unit that follows it, such as 1e-3 for "ms" or 1e6 for "MB/s". 0 if it has none.
	 */
	double scale;
};

/*
 * Takes the last number on @line, whole. ERR_INPUT if there is none, if it is not finite, or if it
 * can be read in several ways, as "1,5" and "0m1.5s" can. @is_cut says that the line's start is
 * lost.
 */
int figure_read(const char *line, bool is_cut, struct figure *out, struct error *err);
