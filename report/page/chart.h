/* Inline SVG. Positions are percentages, so a chart stretches but its text does not. */
#pragma once

#include "report/report.h"

/* Of results relative to the best: ratios on a log scale, or differences on a plain one. */
struct axis {
	bool is_ratio;
	double low, high;
};

struct label {
	char string[32];
};

/* It starts out with room only for the best. */
struct axis axis_of_series(const struct series_analysis *series);
/* Widens it. NaN changes nothing. */
void axis_include(struct axis *axis, double value);
/* Such as "1.25×" or "+3". */
struct label axis_label(const struct axis *axis, double value);

/* For a row of a table: a bar from @from to @to, and a dot at @dot. */
void chart_range(struct text *page, const struct axis *axis, double from, double to, double dot);
/* The labels for a column of those. */
void chart_ruler(struct text *page, const struct axis *axis);
/* A bar that fills @share of its width. */
void chart_bar(struct text *page, double share);
/* Each trial of the series and the best so far, with a legend. */
void chart_convergence(struct text *page, const struct series_analysis *series);
