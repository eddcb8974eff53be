#include "report/analysis/effects.h"

#include "base/statistics.h"

#define MAX_VALUES 32

struct value_tally {
	json_t *value;
	struct result *results;
	size_t count, capacity;
	size_t position; /* in order of appearance */
	double best_score;
	double rank_sum;
};

void effects_free(struct effects *effects)
{
	for (size_t i = 0; i < effects->count; i++) {
		struct param_tally *param = &effects->params[i];

		for (size_t j = 0; j < param->count; j++) {
			json_decref(param->values[j].value);
			free(param->values[j].results);
		}
		free(param->values);
		free(param->name);
		json_decref(param->positions);
	}
}

static struct value_tally *find_or_add_value(struct param_tally *param, json_t *value)
{
	autotext key = { 0 };
	json_t *position;

	text_add_json(&key, value, JSON_COMPACT);
	position = json_object_get(param->positions, text_string(&key));
	if (position && !key.failed)
		return &param->values[json_integer_value(position)];
	if (key.failed ||
	    !array_reserve(&param->values, &param->capacity, param->count,
			   sizeof(*param->values)) ||
	    json_object_set_new(param->positions, key.data,
				json_integer((json_int_t)param->count)) < 0)
		return NULL;
	param->values[param->count] = (struct value_tally){ .value = json_incref(value),
							    .position = param->count,
							    .best_score = INFINITY };
	return &param->values[param->count++];
}

/* NULL for more parameters than a task can have, which only a stranger's package could list. */
static struct param_tally *find_or_add_param(struct effects *effects, const char *name)
{
	for (size_t i = 0; i < effects->count; i++)
		if (streq(effects->params[i].name, name))
			return &effects->params[i];
	if (effects->count == ARRAY_SIZE(effects->params))
		return NULL;
	effects->params[effects->count] =
		(struct param_tally){ .name = strdup(name), .positions = json_object() };
	return &effects->params[effects->count++];
}

int effects_add(struct effects *effects, json_t *config, struct result result, struct error *err)
{
	const char *name;
	json_t *value;

	json_object_foreach(config, name, value) {
		struct param_tally *param = find_or_add_param(effects, name);
		struct value_tally *tally;

		if (!param)
			continue;
		tally = param->name ? find_or_add_value(param, value) : NULL;
		if (!tally ||
		    !array_reserve(&tally->results, &tally->capacity, tally->count, sizeof(result)))
			return fail_memory(err);
		tally->results[tally->count++] = result;
		tally->best_score = fmin(tally->best_score, result.score);
	}
	return 0;
}

static int compare(double a, double b)
{
	return (a > b) - (a < b);
}

struct ranked {
	double score;
	struct value_tally *tally;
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

			trials[i].tally->rank_sum += rank;
			squares += rank * rank;
		}
	}
	return squares;
}

/*
 * The share of the variance in rank that lies between the parameter's values, less what so many
 * values would get by chance. Ranks let failures count, as the worst, and ignore outliers.
 */
static int measure_influence(struct param_tally *param, double *out, struct error *err)
{
	autofree struct ranked *trials = NULL;
	size_t count = 0, capacity = 0;
	double between = 0, total;

	for (size_t i = 0; i < param->count; i++) {
		for (size_t j = 0; j < param->values[i].count; j++) {
			if (!array_reserve(&trials, &capacity, count, sizeof(*trials)) || !trials)
				return fail_memory(err);
			trials[count++] = (struct ranked){ param->values[i].results[j].score,
							   &param->values[i] };
		}
	}
	*out = 0;
	if (count <= param->count || (total = sum_ranks(trials, count)) == 0)
		return 0;
	for (size_t i = 0; i < param->count; i++)
		between += pow(param->values[i].rank_sum, 2) / (double)param->values[i].count;
	*out = fmax(1 - (1 - between / total) * (double)(count - 1) /
				    (double)(count - param->count),
		    0);
	return 0;
}

static int by_best(const void *first, const void *second)
{
	const struct value_tally *a = first, *b = second;
	int order = compare(a->best_score, b->best_score);

	return order != 0 ? order : compare((double)a->position, (double)b->position);
}

/* Numbers, then strings, then the rest. */
static int by_value(const void *first, const void *second)
{
	const json_t *a = ((const struct value_tally *)first)->value,
		     *b = ((const struct value_tally *)second)->value;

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

static json_t *tally_to_json(const struct value_tally *tally, const struct scale *scale)
{
	autofree double *relatives = calloc(tally->count, sizeof(*relatives));
	size_t count = 0;
	double middle;

	if (!relatives)
		return NULL;
	for (size_t i = 0; i < tally->count; i++)
		if (result_is_ok(tally->results[i]))
			relatives[count++] = scale_relative(scale, tally->results[i]);
	middle = count > 0 ? median(relatives, count) : 0;
	return json_pack("{s:O, s:I, s:I, s:o, s:o}", "value", tally->value, "trials",
			 (json_int_t)tally->count, "failed", (json_int_t)(tally->count - count),
			 "best", count > 0 ? json_real(relatives[0]) : json_null(), "median",
			 count > 0 ? json_real(middle) : json_null());
}

/* Of many values, it lists those that did best. */
static int param_to_json(struct param_tally *param, const struct scale *scale, json_t **out,
			 struct error *err)
{
	size_t shown = MIN(param->count, MAX_VALUES);
	autojson *values = json_array();
	double influence = 0;

	if (measure_influence(param, &influence, err) < 0)
		return failure(err);
	qsort(param->values, param->count, sizeof(*param->values), by_best);
	qsort(param->values, shown, sizeof(*param->values), by_value);
	for (size_t i = 0; i < shown; i++)
		if (json_push(values, tally_to_json(&param->values[i], scale), err) < 0)
			return failure(err);
	return json_give(out,
			 json_pack("{s:s, s:f, s:O, s:I}", "name", param->name, "influence",
				   influence, "values", values, "values_left_out",
				   (json_int_t)(param->count - shown)),
			 err);
}

int effects_to_json(struct effects *effects, const struct scale *scale, json_t *out,
		    struct error *err)
{
	json_t *params = json_array(), *constants;

	if (json_put(out, "parameters", params, err) < 0 ||
	    json_put(out, "constants", constants = json_object(), err) < 0)
		return failure(err);
	for (size_t i = 0; i < effects->count; i++) {
		struct param_tally *param = &effects->params[i];
		json_t *json = NULL;
		size_t at = 0;

		if (param->count == 1) {
			if (json_object_set(constants, param->name, param->values[0].value) < 0)
				return fail_memory(err);
			continue;
		}
		if (param_to_json(param, scale, &json, err) < 0)
			return failure(err);
		while (at < json_array_size(params) &&
		       json_get_number(json_array_get(params, at), "influence") >=
			       json_get_number(json, "influence"))
			at++;
		if (json_array_insert_new(params, at, json) < 0)
			return fail_memory(err);
	}
	return 0;
}
