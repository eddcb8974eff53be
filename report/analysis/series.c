#include "report/analysis/series.h"

#include "report/analysis/effects.h"
#include "report/analysis/failures.h"

#define MAX_LEADERS 10
#define MAX_POINTS 2000

struct analysis {
	const struct analysis_input *input;
	struct error *err;
	struct result *results; /* in the order of the trials */
	size_t count, capacity;
	size_t failed, reported, contended;
	enum goal goal;
	struct scale scale;
	struct effects effects;
	json_t *causes;
	json_t *singles;       /* the best trials that were in no play-off, best first */
	json_t *default_trial; /* or NULL */
};

static void analysis_free(struct analysis *analysis)
{
	free(analysis->results);
	effects_free(&analysis->effects);
	json_decref(analysis->causes);
	json_decref(analysis->singles);
	json_decref(analysis->default_trial);
}

static bool has_config(const json_t *trial, const json_t *config)
{
	return json_equal(json_object_get(trial, "config"), config);
}

/* The task may be gone or changed, but a figure's score still tells which way is better. */
static void note_figure(struct analysis *analysis, struct result result)
{
	const struct outcome outcome = { .has_figure = true, .figure = result.figure };

	if (fabs(result.score - outcome_absolute_score(&outcome, GOAL_MAXIMISE)) <
	    fabs(result.score - outcome_absolute_score(&outcome, GOAL_MINIMISE)))
		analysis->goal = GOAL_MAXIMISE;
	else if (analysis->goal == GOAL_TIME)
		analysis->goal = GOAL_MINIMISE;
	analysis->scale.is_difference |= result.figure <= 0;
}

/* A play-off that had no time to race knows only the scores and times of its places. */
static int borrow_spread(json_t *place, const json_t *trial)
{
	return json_object_update_new(
		place, json_pack("{s:O*, s:O*, s:O*}", "spread", json_object_get(trial, "spread"),
				 "samples", json_object_get(trial, "samples"), "reported",
				 json_object_get(trial, "reported")));
}

/* 1 if the config was in the play-off. As in a lookup, a later failure costs it its place. */
static int update_place(struct analysis *analysis, json_t *trial)
{
	const char *status = json_get_string(trial, "status");
	json_t *places = analysis->input->places, *place;
	size_t i;

	json_array_foreach(places, i, place) {
		if (!has_config(place, json_object_get(trial, "config")))
			continue;
		if (!streq(status, "ok") && !streq(status, "timeout"))
			json_array_remove(places, i);
		else if (streq(status, "ok") && json_get_integer(place, "samples") == 0 &&
			 borrow_spread(place, trial) < 0)
			return fail_memory(analysis->err);
		return 1;
	}
	return 0;
}

static int consider_leader(struct analysis *analysis, json_t *trial)
{
	size_t at = json_array_size(analysis->singles);

	while (at > 0 && json_get_number(json_array_get(analysis->singles, at - 1), "score") >
				 json_get_number(trial, "score"))
		at--;
	if (json_array_insert(analysis->singles, at, trial) < 0)
		return fail_memory(analysis->err);
	json_array_remove(analysis->singles, MAX_LEADERS);
	return 0;
}

static int take_trial(json_t *trial, void *context)
{
	struct analysis *analysis = context;
	struct result result = result_of(trial);
	struct error *err = analysis->err;
	int placed = update_place(analysis, trial);

	if (placed < 0 ||
	    effects_add(&analysis->effects, json_object_get(trial, "config"), result, err) < 0)
		return failure(err);
	if (!array_reserve(&analysis->results, &analysis->capacity, analysis->count,
			   sizeof(result)))
		return fail_memory(err);
	analysis->results[analysis->count++] = result;
	analysis->reported += json_get_bool(trial, "reported");
	analysis->contended += json_get_bool(trial, "contended");
	if (!analysis->default_trial && has_config(trial, analysis->input->default_config)) {
		analysis->default_trial = json_incref(trial);
		if (json_put(trial, "trial", json_integer((json_int_t)analysis->count), err) < 0)
			return failure(err);
	}
	if (!result_is_ok(result)) {
		analysis->failed++;
		return failures_add(analysis->causes, trial, err);
	}
	if (json_object_get(trial, "figure"))
		note_figure(analysis, result);
	if (result.score < analysis->scale.best.score)
		analysis->scale.best = result;
	return placed ? 0 : consider_leader(analysis, trial);
}

static json_t *point(const struct analysis *analysis, size_t index)
{
	struct result result = analysis->results[index];

	return json_pack("[I, o]", (json_int_t)index + 1,
			 result_is_ok(result) ? json_real(scale_relative(&analysis->scale, result))
					      : json_null());
}

/* Of a long series it lists only every so many trials. It thins the steps too, if they are many. */
static json_t *convergence_to_json(const struct analysis *analysis)
{
	size_t stride = analysis->count / (MAX_POINTS + 1) + 1, best = 0, listed = SIZE_MAX;
	autojson *trials = json_array();
	autojson *steps = json_array();

	for (size_t i = 0; i < analysis->count; i++) {
		if (analysis->results[i].score < analysis->results[best].score)
			best = i;
		/* The pick moves along, or an exhaustive search would show one value only. */
		if (i % stride == i / stride % stride &&
		    json_array_append_new(trials, point(analysis, i)) < 0)
			return NULL;
		if (best == listed || !result_is_ok(analysis->results[best]) ||
		    (json_array_size(steps) >= MAX_POINTS && i % stride != 0 &&
		     i + 1 < analysis->count))
			continue;
		if (json_array_append_new(steps, point(analysis, best)) < 0)
			return NULL;
		listed = best;
	}
	return json_pack("{s:I, s:O, s:O}", "every", (json_int_t)stride, "trials", trials, "best",
			 steps);
}

static json_t *leader_to_json(const struct analysis *analysis, const struct scale *scale,
			      json_t *trial, bool in_playoff)
{
	struct result result = result_of(trial);
	double relative = scale_relative(scale, result), spread = json_get_number(trial, "spread");
	double error =
		fmin(spread * (scale->is_difference ? fabs(result.figure) : relative), FURTHEST);

	return json_pack("{s:O, s:O?, s:O*, s:f, s:f, s:o?, s:o?, s:O?, s:b, s:b, s:b}", "config",
			 json_object_get(trial, "config"), "seconds",
			 json_object_get(trial, "seconds"), "figure",
			 json_object_get(trial, "figure"), "score", result.score, "relative",
			 relative, "spread", spread > 0 ? json_real(spread) : NULL, "error",
			 spread > 0 ? json_real(error) : NULL, "samples",
			 json_object_get(trial, "samples"), "playoff", in_playoff, "default",
			 has_config(trial, analysis->input->default_config), "reported",
			 json_get_bool(trial, "reported"));
}

static json_t *leader_at(const struct analysis *analysis, size_t index)
{
	size_t places = json_array_size(analysis->input->places);

	return index < places ? json_array_get(analysis->input->places, index)
			      : json_array_get(analysis->singles, index - places);
}

/* They are measured from the first, which a play-off may have put before a luckier trial. */
static json_t *leaders_to_json(const struct analysis *analysis)
{
	const struct scale scale = { result_of(leader_at(analysis, 0)),
				     analysis->scale.is_difference };
	autojson *leaders = json_array();

	for (size_t i = 0; i < MAX_LEADERS && leader_at(analysis, i); i++)
		if (json_array_append_new(
			    leaders, leader_to_json(analysis, &scale, leader_at(analysis, i),
						    i < json_array_size(analysis->input->places))) <
		    0)
			return NULL;
	return STEAL(leaders);
}

static json_t *default_to_json(const struct analysis *analysis)
{
	const json_t *trial = analysis->default_trial;
	struct result result = result_of(trial);

	if (!trial)
		return json_null();
	return json_pack("{s:O, s:O, s:O, s:o?}", "config", json_object_get(trial, "config"),
			 "status", json_object_get(trial, "status"), "trial",
			 json_object_get(trial, "trial"), "relative",
			 result_is_ok(result) ? json_real(scale_relative(&analysis->scale, result))
					      : NULL);
}

int series_analyse(const struct analysis_input *input, json_t *out, struct error *err)
{
	CLEANUP(analysis_free)
	struct analysis analysis = { .input = input, .err = err, .scale.best.score = INFINITY };

	if (json_give(&analysis.causes, json_object(), err) < 0 ||
	    json_give(&analysis.singles, json_array(), err) < 0 ||
	    selected_trials(input->store, input->series, input->cancel, take_trial, &analysis,
			    err) < 0)
		return failure(err);
	/* A package does not tell in which order its trials were made. */
	if (json_object_update_new(
		    out,
		    json_pack("{s:I, s:I, s:I, s:I, s:s, s:s, s:o, s:o, s:o}", "trials",
			      (json_int_t)analysis.count, "failed", (json_int_t)analysis.failed,
			      "reported", (json_int_t)analysis.reported, "contended",
			      (json_int_t)analysis.contended, "goal", goal_name(analysis.goal),
			      "scale", analysis.scale.is_difference ? "difference" : "ratio",
			      "default", default_to_json(&analysis), "leaders",
			      leaders_to_json(&analysis), "convergence",
			      input->series->latest ? convergence_to_json(&analysis)
						    : json_null())) < 0)
		return fail_memory(err);
	if (effects_to_json(&analysis.effects, &analysis.scale, out, err) < 0)
		return failure(err);
	return failures_to_json(analysis.causes, out, err);
}
