#include "report/page/chart.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/statistics.h"
#include "report/page/html.h"

#define MAX_TICKS 8
#define DENSE_POINTS 300
#define SHARE_ON_CHART 0.85
/* Spreads much narrower than this are noise, and must not fill a chart. */
#define NARROWEST_RATIO 1.02

struct ticks {
	double values[MAX_TICKS];
	size_t count;
};

struct axis axis_of_series(const struct series_analysis *series)
{
	return series->is_difference ? (struct axis){ false, 0, 0 }
				     : (struct axis){ true, 1, NARROWEST_RATIO };
}

void axis_include(struct axis *axis, double value)
{
	if (axis->is_ratio && value <= 0)
		return;
	axis->low = fmin(axis->low, value);
	axis->high = fmax(axis->high, value);
}

/* From 0 to 100. What lies beyond the axis is put at its end. */
static double axis_position(const struct axis *axis, double value)
{
	double within = fmin(fmax(value, axis->low), axis->high);

	if (axis->high <= axis->low)
		return 0;
	return 100 * (axis->is_ratio ? log(within / axis->low) / log(axis->high / axis->low)
				     : (within - axis->low) / (axis->high - axis->low));
}

struct label axis_label(const struct axis *axis, double value)
{
	const char *pattern = value < 9.995 ? "%.2f×" : value < 999.5 ? "%.3g×" : "%.4g×";
	struct label label;

	snprintf(label.string, sizeof(label.string),
		 axis->is_ratio ? pattern
		 : value == 0	? "%.0f"
				: "%+.3g",
		 value);
	return label;
}

/* The least of 1, 2 and 5 times a power of ten that is at least @least. */
static double round_step(double least)
{
	double power = pow(10, floor(log10(least)));

	return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

/* About @wanted round values. Over a wide span of ratios they are powers. */
static struct ticks axis_ticks(const struct axis *axis, double wanted)
{
	bool are_powers = axis->is_ratio && axis->high >= 4;
	double low = are_powers ? 0 : axis->low, high = are_powers ? log2(axis->high) : axis->high;
	double base = 2, step = high > low ? round_step((high - low) / wanted) : 1;
	struct ticks ticks = { 0 };

	if (are_powers && high > 3 * wanted) {
		base = 10;
		high = log10(axis->high);
	}
	if (are_powers)
		step = ceil(high / wanted);
	else if (axis->is_ratio)
		step = fmin(fmax(step, 0.01), 1);
	for (; ticks.count < MAX_TICKS; ticks.count++) {
		double at = (ceil(low / step) + (double)ticks.count) * step;

		if (!(at <= high))
			break;
		ticks.values[ticks.count] = are_powers ? pow(base, at) : at + 0.0;
	}
	return ticks;
}

static struct label tick_label(const struct axis *axis, double value)
{
	struct label label = axis_label(axis, value);

	if (axis->is_ratio)
		snprintf(label.string, sizeof(label.string), "%.4g×", value);
	return label;
}

void chart_range(struct text *page, const struct axis *axis, double from, double to, double dot)
{
	struct ticks ticks = axis_ticks(axis, 3);

	html_printf(page, "<svg class=\"range\" aria-hidden=\"true\">");
	for (size_t i = 0; i < ticks.count; i++) {
		double x = axis_position(axis, ticks.values[i]);

		html_printf(page, "<line class=\"grid\" x1=\"%.1f%%\" x2=\"%.1f%%\" y2=\"100%%\"/>",
			    x, x);
	}
	if (dot > axis->high)
		html_printf(page,
			    "<text class=\"beyond\" x=\"100%%\" y=\"50%%\">\u2192</text></svg>");
	else
		html_printf(
			page,
			"<line class=\"span\" x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"50%%\" y2=\"50%%\"/>"
			"<circle cx=\"%.1f%%\" cy=\"50%%\" r=\"4\"/></svg>",
			axis_position(axis, from), axis_position(axis, to),
			axis_position(axis, dot));
}

void chart_ruler(struct text *page, const struct axis *axis)
{
	struct ticks ticks = axis_ticks(axis, 3);

	html_printf(page, "<svg class=\"ruler\" aria-hidden=\"true\">");
	for (size_t i = 0; i < ticks.count; i++)
		html_printf(page, "<text x=\"%.1f%%\" y=\"12\">%s</text>",
			    axis_position(axis, ticks.values[i]),
			    tick_label(axis, ticks.values[i]).string);
	html_printf(page, "</svg>");
}

void chart_bar(struct text *page, double share)
{
	html_printf(page,
		    "<svg class=\"bar\" aria-hidden=\"true\"><rect class=\"track\" width=\"100%%\" "
		    "height=\"100%%\"/><rect width=\"%.1f%%\" height=\"100%%\"/></svg>",
		    100 * share);
}

struct plot {
	struct text *page;
	struct axis trials, results;
};

static double x_of(const struct plot *plot, struct point point)
{
	return axis_position(&plot->trials, (double)point.trial);
}

static double y_of(const struct plot *plot, struct point point)
{
	return 100 - axis_position(&plot->results, point.relative);
}

static void draw_axes(const struct plot *plot)
{
	struct ticks ticks = axis_ticks(&plot->results, 5);

	for (size_t i = 0; i < ticks.count; i++) {
		double y = 100 - axis_position(&plot->results, ticks.values[i]);

		html_printf(plot->page,
			    "<line class=\"grid\" x2=\"100%%\" y1=\"%.1f%%\" y2=\"%.1f%%\"/>"
			    "<text class=\"left\" x=\"-8\" y=\"%.1f%%\">%s</text>",
			    y, y, y, tick_label(&plot->results, ticks.values[i]).string);
	}
	ticks = axis_ticks(&plot->trials, fmin(6, plot->trials.high));
	for (size_t i = 0; i < ticks.count; i++)
		html_printf(plot->page, "<text x=\"%.1f%%\" y=\"100%%\" dy=\"34\">%.0f</text>",
			    axis_position(&plot->trials, ticks.values[i]), ticks.values[i]);
}

enum mark {
	MARK_TRIAL,
	MARK_ABOVE,
	MARK_FAILURE,
	MARK_COUNT,
};

static const struct {
	const char *class, *legend;
	const char *path; /* for x, and perhaps y */
} marks[MARK_COUNT] = {
	[MARK_TRIAL] = { "trials", "trial", "M%.2f %.1fh.001" },
	[MARK_ABOVE] = { "above", "above the chart", "M%.2f -8v4" },
	[MARK_FAILURE] = { "failures", "failure", "M%.2f 104v4" },
};

static enum mark mark_of(const struct plot *plot, struct point point)
{
	if (isnan(point.relative))
		return MARK_FAILURE;
	return point.relative > plot->results.high ? MARK_ABOVE : MARK_TRIAL;
}

/* One path holds all the marks of a kind, which keeps thousands of them small. */
static void draw_marks(const struct plot *plot, const struct convergence *convergence,
		       bool used[MARK_COUNT])
{
	struct text *page = plot->page;

	html_printf(page, "<svg class=\"%s\" viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">",
		    convergence->trial_count > DENSE_POINTS ? "dense" : "sparse");
	for (enum mark mark = 0; mark < MARK_COUNT; mark++) {
		html_printf(page, "<path class=\"%s\" d=\"", marks[mark].class);
		for (size_t i = 0; i < convergence->trial_count; i++) {
			struct point point = convergence->trials[i];

			if (mark_of(plot, point) != mark)
				continue;
			html_printf(page, marks[mark].path, x_of(plot, point), y_of(plot, point));
			used[mark] = true;
		}
		html_printf(page, "\"/>");
	}
	html_printf(page, "<path class=\"best\" d=\"");
	for (size_t i = 0; i < convergence->best_count; i++)
		html_printf(page, i == 0 ? "M%.2f %.1f" : "H%.2fV%.1f",
			    x_of(plot, convergence->best[i]), y_of(plot, convergence->best[i]));
	html_printf(page, "%s\"/></svg>", convergence->best_count > 0 ? "H100" : "");
}

/* The worst few trials would flatten the line, so they stay off the axis. */
static void fit_results(struct plot *plot, const struct convergence *convergence)
{
	autofree double *values = xcalloc(convergence->trial_count, sizeof(*values));
	size_t count = 0;

	for (size_t i = 0; i < convergence->trial_count; i++)
		if (!isnan(convergence->trials[i].relative))
			values[count++] = convergence->trials[i].relative;
	if (count > 0) {
		median(values, count); /* sorts them */
		axis_include(&plot->results, values[(size_t)(SHARE_ON_CHART * (double)count)]);
	}
	for (size_t i = 0; i < convergence->best_count; i++)
		axis_include(&plot->results, convergence->best[i].relative);
}

static void draw_default(const struct plot *plot, struct point point)
{
	double y = y_of(plot, point);

	html_printf(plot->page,
		    "<g class=\"default\"><line x2=\"100%%\" y1=\"%.1f%%\" y2=\"%.1f%%\"/>"
		    "<circle cx=\"%.1f%%\" cy=\"%.1f%%\" r=\"5\"/></g>",
		    y, y, x_of(plot, point), y);
}

void chart_convergence(struct text *page, const struct series_analysis *series)
{
	struct point default_point = { series->default_trial.number,
				       series->default_trial.relative };
	struct plot plot = { page,
			     { false, 0, (double)series->summary.trials },
			     axis_of_series(series) };
	bool has_default = !isnan(default_point.relative), used[MARK_COUNT] = { false };

	fit_results(&plot, &series->convergence);
	axis_include(&plot.results, default_point.relative);
	html_printf(
		page,
		"<div class=\"plot\"><svg role=\"img\" aria-label=\"The best so far, by trial\">");
	draw_axes(&plot);
	draw_marks(&plot, &series->convergence, used);
	if (has_default)
		draw_default(&plot, default_point);
	html_printf(page, "</svg></div>\n<ul class=\"legend\"><li class=\"best\">best so far</li>");
	if (has_default)
		html_printf(page, "<li class=\"default\">default</li>");
	for (enum mark mark = 0; mark < MARK_COUNT; mark++)
		if (used[mark])
			html_printf(page, "<li class=\"%s\">%s</li>", marks[mark].class,
				    marks[mark].legend);
	html_printf(page, "</ul>");
}
