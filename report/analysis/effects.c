#include "report/analysis/effects.h"

#include "base/digest.h"
#include "base/hash_table.h"
#include "base/memory.h"
#include "base/statistics.h"

#define MAX_VALUES 32

struct value_stats {
	struct digest key; /* of the value's JSON text */
	json_t *value;
	struct result *results;
	size_t count, capacity;
	size_t position; /* in order of appearance */
	double best_score;
	double rank_sum;
};

struct param_stats {
	char *name;
	struct hash_table values; /* of struct value_stats */
	size_t trials;
};

void effects_free(struct effects *effects)
{
	for (size_t i = 0; i < effects->count; i++) {
		struct param_stats *param = &effects->params[i];
		struct value_stats *values = param->values.items;

		for (size_t j = 0; j < param->values.count; j++) {
			json_decref(values[j].value);
			free(values[j].results);
		}
		hash_table_free(&param->values);
		free(param->name);
	}
	free(effects->params);
}

static struct value_stats *find_or_add_value(struct param_stats *param, json_t *value)
{
	struct value_stats *stats;
	autotext text = { 0 };
	struct digest key;

	text_add_json(&text, value, JSON_COMPACT);
	key = digest_of(text.data, text.length);
	stats = hash_table_add(&param->values, &key);
	if (!stats->value) {
		stats->value = json_incref(value);
		stats->position = param->values.count;
		stats->best_score = INFINITY;
	}
	return stats;
}

/* NULL for more parameters than a task can have, which only someone else's package could list. */
static struct param_stats *find_or_add_param(struct effects *effects, const char *name,
					     size_t usual_position)
{
	if (usual_position < effects->count && streq(effects->params[usual_position].name, name))
		return &effects->params[usual_position];
	for (size_t i = 0; i < effects->count; i++)
		if (streq(effects->params[i].name, name))
			return &effects->params[i];
	if (effects->count == TASK_MAX_PARAMS)
		return NULL;
	array_grow(&effects->params, &effects->capacity, effects->count, sizeof(*effects->params));
	effects->params[effects->count] =
		(struct param_stats){ .name = xstrdup(name),
				      .values = HASH_TABLE(struct digest, struct value_stats) };
	return &effects->params[effects->count++];
}

void effects_add(struct effects *effects, json_t *config, struct result result)
{
	size_t position = 0;
	const char *name;
	json_t *value;

	json_object_foreach(config, name, value) {
		struct param_stats *param = find_or_add_param(effects, name, position++);
		struct value_stats *stats;

		if (!param)
			continue;
		param->trials++;
		stats = find_or_add_value(param, value);
		array_grow(&stats->results, &stats->capacity, stats->count, sizeof(result));
		stats->results[stats->count++] = result;
		stats->best_score = fmin(stats->best_score, result.score);
	}
}

static int compare(double a, double b)
{
	return (a > b) - (a < b);
}

struct ranked {
	double score;
	struct value_stats *stats;
};

static int by_score(const void *first, const void *second)
{
	return compare(((const struct ranked *)first)->score,
		       ((const struct ranked *)second)->score);
}

/* Ranks count from the middle, and ties share one. Returns the sum of their squares. */
static double sum_ranks(struct ranked *trials, size_t count)
{
	double squares = 0;

	qsort(trials, count, sizeof(*trials), by_score);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && trials[end].score == trials[start].score)
			end++;
		for (size_t i = start; i < end; i++) {
			double rank = ((double)(start + end) - (double)count) / 2;

			trials[i].stats->rank_sum += rank;
			squares += rank * rank;
		}
	}
	return squares;
}

/*
 * The share of the variance in rank that lies between the parameter's values, less what so many
 * values would get by chance. Ranks let failures count, as the worst, and ignore outliers.
 */
static double influence_of(struct param_stats *param)
{
	autofree struct ranked *trials = xcalloc(param->trials, sizeof(*trials));
	struct value_stats *values = param->values.items;
	size_t count = 0, value_count = param->values.count;
	double between = 0, total;

	for (size_t i = 0; i < value_count; i++)
		for (size_t j = 0; j < values[i].count; j++)
			trials[count++] = (struct ranked){ values[i].results[j].score, &values[i] };
	if (count <= value_count || (total = sum_ranks(trials, count)) == 0)
		return 0;
	for (size_t i = 0; i < value_count; i++)
		between += pow(values[i].rank_sum, 2) / (double)values[i].count;
	return fmax(1 - (1 - between / total) * (double)(count - 1) / (double)(count - value_count),
		    0);
}

static int by_best(const void *first, const void *second)
{
	const struct value_stats *a = first, *b = second;
	int order = compare(a->best_score, b->best_score);

	return order != 0 ? order : compare((double)a->position, (double)b->position);
}

/* Numbers, then strings, then the rest. */
static int by_value(const void *first, const void *second)
{
	const json_t *a = ((const struct value_stats *)first)->value,
		     *b = ((const struct value_stats *)second)->value;

	if (json_is_number(a) && json_is_number(b))
		return compare(json_number_value(a), json_number_value(b));
	if (json_is_number(a) || json_is_number(b))
		return json_is_number(a) ? -1 : 1;
	if (json_is_string(a) && json_is_string(b))
		return strcmp(json_string_value(a), json_string_value(b));
	return json_is_string(a)   ? -1
	       : json_is_string(b) ? 1
				   : (int)json_typeof(b) - (int)json_typeof(a);
}

static struct value_effect effect_of_value(const struct value_stats *stats,
					   const struct scale *scale, struct report *report)
{
	struct value_effect effect = { report_keep(report, stats->value), stats->count, 0, NAN,
				       NAN };
	autofree double *relatives = xcalloc(stats->count, sizeof(*relatives));
	size_t count = 0;

	for (size_t i = 0; i < stats->count; i++)
		if (result_is_ok(stats->results[i]))
			relatives[count++] = scale_relative(scale, stats->results[i]);
	effect.failed = stats->count - count;
	if (count > 0) {
		effect.median = median(relatives, count); /* sorts them */
		effect.best = relatives[0];
	}
	return effect;
}

/* Of many values, it lists those that did best. */
static struct param_effect effect_of_param(struct param_stats *param, const struct scale *scale,
					   struct report *report)
{
	struct value_stats *values = param->values.items;
	size_t count = param->values.count, shown = MIN(count, MAX_VALUES);
	struct param_effect effect = {
		.name = report_string(report, param->name),
		.influence = influence_of(param),
		.values = report_alloc(report, shown, sizeof(*effect.values)),
		.value_count = shown,
		.values_left_out = count - shown,
	};

	qsort(values, count, sizeof(*values), by_best);
	qsort(values, shown, sizeof(*values), by_value);
	for (size_t i = 0; i < shown; i++)
		effect.values[i] = effect_of_value(&values[i], scale, report);
	return effect;
}

static void insert_by_influence(struct series_analysis *series, struct param_effect effect)
{
	size_t at = series->param_count++;

	for (; at > 0 && series->params[at - 1].influence < effect.influence; at--)
		series->params[at] = series->params[at - 1];
	series->params[at] = effect;
}

void effects_finish(struct effects *effects, const struct scale *scale, struct report *report,
		    struct series_analysis *out)
{
	autojson *constants = json_object();

	out->constants = report_keep(report, constants);
	out->params = report_alloc(report, effects->count, sizeof(*out->params));
	for (size_t i = 0; i < effects->count; i++) {
		struct param_stats *param = &effects->params[i];
		const struct value_stats *first = param->values.items;

		if (param->values.count == 1)
			json_object_set(constants, param->name, first->value);
		else
			insert_by_influence(out, effect_of_param(param, scale, report));
	}
}
