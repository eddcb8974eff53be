#include "base/clock.h"

#include <stdio.h>

#include "base/text.h"

#define LONGEST_DURATION (3650 * 86400.0)

double clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct timespec clock_timespec(double seconds)
{
	time_t whole = (time_t)seconds;

	return (struct timespec){ whole, (long)((seconds - (double)whole) * 1e9) };
}

void clock_sleep(double seconds)
{
	struct timespec span = clock_timespec(seconds);

	nanosleep(&span, NULL);
}

/* Steps over the unit at *@at, and gives its seconds, or 0 if there is none. */
static double take_unit(const char **at)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {
		{ "us", 1e-6 }, { "ms", 1e-3 }, { "s", 1 },	{ "min", 60 },
		{ "m", 60 },	{ "h", 3600 },	{ "d", 86400 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		const char *rest = after_prefix(*at, units[i].name);

		if (rest) {
			*at = rest;
			return units[i].seconds;
		}
	}
	return 0;
}

static double sum_of_terms(const char *at)
{
	double total = 0;

	while (*at) {
		char *end;
		double amount = read_real(at, &end);
		double unit;

		if (end == at || amount < 0)
			return 0;
		at = end + strspn(end, " ");
		unit = take_unit(&at);
		if (unit == 0)
			return 0;
		total += amount * unit;
	}
	return total;
}

int duration_parse(const char *string, double *seconds, struct error *err)
{
	double total;

	if (!parse_real(string, &total))
		total = sum_of_terms(string);
	if (!(total > 0 && total <= LONGEST_DURATION))
		return fail_input(err,
				  "'%s' is not a duration above zero, such as 500ms, 30s or 10m",
				  string);
	*seconds = total;
	return 0;
}

struct duration_text duration_format(double seconds)
{
	static const char *const units[] = { "s", "ms", "us", "ns" };
	struct duration_text text;
	size_t unit = 0;

	while (seconds > 0 && seconds < 0.9995 && unit + 1 < ARRAY_SIZE(units)) {
		seconds *= 1000;
		unit++;
	}
	snprintf(text.string, sizeof(text.string), seconds < 999.5 ? "%.3g %s" : "%.0f %s", seconds,
		 units[unit]);
	return text;
}
