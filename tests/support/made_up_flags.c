#include "tests/support/made_up_flags.h"

#include <stdio.h>

/* Where all of its roles are set, a rule multiplies the time. */
static const struct rule {
	size_t first, last;
	double factor;
} rules[] = {
	{ 0, 0, 0.9 },
	{ 1, 1, 0.94 },
	{ 2, 2, 0.96 },
	{ 3, 3, 0.97 },
	{ 4, 4, 0.98 },
	{ 5, 5, 1.6 },
	{ 6, 6, 1.2 },
	{ 7, 7, 1.1 },
	{ 8, 8, 1.05 },
	{ 9, 9, 1.04 },
	{ 10, 10, 1.03 },
	{ 11, 11, 1.02 },
	{ 12, 12, 1.02 },
	/* These fail: four alone, and two together. */
	{ 13, 13, 0 },
	{ 14, 14, 0 },
	{ 15, 15, 0 },
	{ 16, 16, 0 },
	{ 17, 18, 0 },
	/* Two help only together, and two only apart. */
	{ 19, 20, 0.92 },
	{ 21, 21, 0.95 },
	{ 22, 22, 0.96 },
	{ 21, 22, 1.15 },
};

double made_up_flags_best_time(void)
{
	return 0.9 * 0.94 * 0.96 * 0.97 * 0.98 * 0.92 * 0.95;
}

void made_up_flags_init(struct made_up_flags *flags, size_t count, struct random *random)
{
	bool is_taken[TASK_MAX_PARAMS] = { 0 };

	flags->count = count;
	for (size_t i = 0; i < ROLE_COUNT; i++) {
		do
			flags->roles[i] = (uint16_t)random_below(random, count);
		while (is_taken[flags->roles[i]]);
		is_taken[flags->roles[i]] = true;
	}
}

json_t *made_up_flags_fields(const struct made_up_flags *flags)
{
	json_t *params = json_object(), *preset = json_object();

	for (size_t i = 0; i < flags->count; i++) {
		char name[24];

		snprintf(name, sizeof(name), "F%zu", i);
		json_object_set_new(params, name, json_pack("[i, i]", 0, 1));
		json_object_set_new(preset, name, json_integer(0));
	}
	return json_pack("{s:o, s:o}", "params", params, "default", preset);
}

double made_up_flags_time(const struct made_up_flags *flags, const struct config *config)
{
	double time = 1;

	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if (config->picks[flags->roles[rule->first]] &&
		    config->picks[flags->roles[rule->last]])
			time *= rule->factor;
	return time;
}

size_t made_up_flags_count_idle(const struct made_up_flags *flags, const struct config *config)
{
	size_t count = 0;

	for (size_t i = 0; i < flags->count; i++)
		count += config->picks[i];
	for (size_t i = 0; i < ROLE_COUNT; i++)
		count -= config->picks[flags->roles[i]];
	return count;
}
