#include "formats/recordings/objective.h"

#include <fnmatch.h>

#define TIME_NAMES "@(!(*[ _]per?([ _]*)|inv?(erse))[ _]@(time|duration)|latency)"
#define MINIMISED_NAMES                                                                      \
	"@(?(@(nvml|ps|pmt|gpu|total)_)@(energy|power)?(_consumption|_usage)|edp|cost|loss|" \
	"cycles|?([mk])[jw]|?(milli|micro)@(joule|watt)?(s))"
#define MAXIMISED_NAMES                                                                   \
	"@(?([kmgtp])?(fl)op@(s|?(s)/[swj])|?([kmgt])?(i)b@(/s|ps)|throughput|bandwidth|" \
	"speedup|fitness|fps)"

static const struct {
	const char *pattern;
	double per_second;
} time_units[] = {
	{ "s?(ec?(ond)?(s))", 1 },
	{ "@(ms?(ec?(s))|mil?(l)is?(ec*))", 1e3 }, /* real files spell it with one l */
	{ "@(@(u|µ|μ)s?(ec?(s))|micros?(ec*))", 1e6 },
	{ "@(ns?(ec?(s))|nanos?(ec*))", 1e9 },
};

static bool matches(const char *pattern, const char *word)
{
	return fnmatch(pattern, word, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool is_run_time(const char *objective)
{
	return matches("?(@(total|kernel|run|exec|execution)?([ _]))@(time|duration)", objective);
}

int time_unit_parse(const char *unit, double *per_second, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(time_units); i++) {
		if (matches(time_units[i].pattern, unit)) {
			*per_second = time_units[i].per_second;
			return 0;
		}
	}
	return *unit ? fail_input(err, "its unit of time, '%.40s', is none of s, ms, us and ns",
				  unit)
		     : 0;
}

static bool is_time(const char *objective, const char *unit)
{
	struct error ignored;
	double per_second;

	if (*unit)
		return is_run_time(objective) || time_unit_parse(unit, &per_second, &ignored) == 0;
	return is_run_time(objective) || matches(TIME_NAMES, objective);
}

static int goal_parse(const char *name, enum goal *out, struct error *err)
{
	for (*out = GOAL_MINIMISE; *out <= GOAL_MAXIMISE; ++*out)
		if (streq(name, goal_name(*out)))
			return 0;
	return fail_input(err, "the goal '%.40s' is neither minimise nor maximise", name);
}

int objective_goal(const char *objective, const char *unit, const char *stated, enum goal *out,
		   struct error *err)
{
	if (stated && goal_parse(stated, out, err) < 0)
		return failure(err);
	if (is_time(objective, unit) && !(stated && *out == GOAL_MAXIMISE))
		*out = GOAL_TIME;
	else if (stated)
		return 0;
	else if (matches(MAXIMISED_NAMES, objective) || matches(MAXIMISED_NAMES, unit))
		*out = GOAL_MAXIMISE;
	else if (matches(MINIMISED_NAMES, objective) || matches(MINIMISED_NAMES, unit))
		*out = GOAL_MINIMISE;
	else
		return fail_input(
			err,
			"its objective is '%.100s', which is no time, and it does not say "
			"whether more is better; give --minimise or --maximise",
			objective);
	return 0;
}
