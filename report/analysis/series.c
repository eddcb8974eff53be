#include "report/analysis/series.h"

#include <ctype.h>

#include "base/memory.h"
#include "report/analysis/effects.h"

#define MAX_LEADERS 10
#define MAX_POINTS 2000
#define MAX_CAUSES 12
#define MAX_CAUSE_BYTES 300

struct cause_item {
	struct digest key; /* of the status, and of the cause without its numbers */
	size_t position;   /* in order of appearance */
	struct failure_cause cause;
};

struct analysis {
	const struct series_input *input;
	struct report *report;
	struct series_analysis *out;
	struct result *results; /* in the order of the trials */
	size_t count, capacity;
	struct scale scale;
	struct effects effects;
	struct hash_table failures; /* of struct cause_item */
	/* The play-off's entries in its order, and then the best of the other trials by score. */
	struct leader *leaders;
	size_t leader_count, playoff_count;
	struct result first_raced; /* of those with a figure */
	double agreement;	   /* above zero if, from there, scores rise with figures */
};

static void analysis_free(struct analysis *analysis)
{
	free(analysis->results);
	effects_free(&analysis->effects);
	hash_table_free(&analysis->failures);
	for (size_t i = 0; i < analysis->leader_count; i++)
		json_decref(analysis->leaders[i].config);
}

/* It borrows the trial's config. */
static struct leader leader_of(const struct analysis *analysis, const struct stored_trial *trial)
{
	const struct outcome *outcome = &trial->outcome;
	bool is_confirmed = interval_is_set(trial->speedup_interval);

	return (struct leader){
		.config = trial->config,
		.seconds = outcome->has_figure ? NAN : outcome->seconds,
		.figure = outcome->has_figure ? outcome->figure : NAN,
		.score = outcome->status == TRIAL_OK ? trial->score : INFINITY,
		.spread = outcome->spread > 0 ? outcome->spread : NAN,
		.samples = trial->is_summary ? UNKNOWN_COUNT : outcome->samples,
		.speedup = is_confirmed ? trial->speedup : NAN,
		.speedup_low = is_confirmed ? trial->speedup_interval.low : NAN,
		.speedup_high = is_confirmed ? trial->speedup_interval.high : NAN,
		.is_default = json_equal(trial->config, analysis->input->default_config),
		.is_reported = outcome->reported,
	};
}

static struct result result_of(const struct leader *leader)
{
	return (struct result){ leader->score, isnan(leader->figure) ? 0 : leader->figure };
}

static void insert_leader(struct analysis *analysis, size_t at, struct leader leader)
{
	struct leader *leaders = analysis->leaders;

	memmove(leaders + at + 1, leaders + at, (analysis->leader_count++ - at) * sizeof(leader));
	leaders[at] = leader;
	json_incref(leader.config);
}

static void remove_leader(struct analysis *analysis, size_t at)
{
	struct leader *leaders = analysis->leaders;

	json_decref(leaders[at].config);
	memmove(leaders + at, leaders + at + 1, (--analysis->leader_count - at) * sizeof(*leaders));
}

/* True if the config was in the play-off. As in a lookup, a later failure removes it from there. */
static bool update_playoff(struct analysis *analysis, enum trial_status status,
			   const struct leader *trial)
{
	for (size_t i = 0; i < analysis->playoff_count; i++) {
		struct leader *entry = &analysis->leaders[i];

		if (!json_equal(entry->config, trial->config))
			continue;
		if (status != TRIAL_OK && status != TRIAL_TIMEOUT) {
			remove_leader(analysis, i);
			analysis->playoff_count--;
		} else if (status == TRIAL_OK &&
			   (entry->samples == 0 || entry->samples == UNKNOWN_COUNT)) {
			/* A play-off that had no time to run knows only scores and times. */
			entry->spread = trial->spread;
			entry->samples = trial->samples;
			entry->is_reported |= trial->is_reported;
		}
		return true;
	}
	return false;
}

static void consider_leader(struct analysis *analysis, const struct leader *trial)
{
	size_t at = analysis->leader_count;

	while (at > analysis->playoff_count && analysis->leaders[at - 1].score > trial->score)
		at--;
	insert_leader(analysis, at, *trial);
	if (analysis->leader_count > analysis->playoff_count + MAX_LEADERS)
		remove_leader(analysis, analysis->leader_count - 1);
}

static bool seems_maximised(struct analysis *analysis, struct result result, bool is_raced)
{
	const struct outcome outcome = { .has_figure = true, .figure = result.figure };
	struct result *first = &analysis->first_raced;

	if (!is_raced)
		return analysis->out->goal == GOAL_MAXIMISE ||
		       fabs(result.score - outcome_absolute_score(&outcome, GOAL_MAXIMISE)) <
			       fabs(result.score - outcome_absolute_score(&outcome, GOAL_MINIMISE));
	if (first->score == 0)
		*first = result;
	analysis->agreement += log(result.score / first->score) * (result.figure - first->figure);
	return analysis->agreement < 0;
}

/* The task may be gone or changed, but a figure's score still tells which way is better. */
static void note_figure(struct analysis *analysis, struct result result, bool is_raced)
{
	analysis->out->goal =
		seems_maximised(analysis, result, is_raced) ? GOAL_MAXIMISE : GOAL_MINIMISE;
	analysis->scale.is_difference |= result.figure <= 0;
}

/* Of the reason's first line, cut between two characters if it is long. */
static size_t cause_length(const char *reason)
{
	size_t length = MIN(strcspn(reason, "\n"), MAX_CAUSE_BYTES);

	while (length > 0 && (reason[length] & 0xc0) == 0x80)
		length--;
	return length;
}

static void add_without_numbers(struct text *text, const char *at)
{
	while (*at) {
		char *after;

		if (isdigit((unsigned char)at[*at == '-'])) {
			read_real(at, &after);
			at = after;
			text_add(text, "#");
		} else {
			text_add_bytes(text, at++, 1);
		}
	}
}

/* Causes that differ only in their numbers count as one. */
static void add_failure(struct analysis *analysis, const struct stored_trial *trial)
{
	const struct outcome *outcome = &trial->outcome;
	autofree char *cause = xstrndup(outcome->reason, cause_length(outcome->reason));
	autotext pattern = { 0 };
	struct cause_item *item;
	struct digest key;

	text_add_line(&pattern, trial_status_name(outcome->status));
	add_without_numbers(&pattern, cause);
	key = digest_of(pattern.data, pattern.length);
	item = hash_table_add(&analysis->failures, &key);
	if (item->cause.count++ > 0)
		return;
	item->position = analysis->failures.count;
	item->cause =
		(struct failure_cause){ outcome->status, report_string(analysis->report, cause), 1,
					report_keep(analysis->report, trial->config) };
}

static int add_trial(const struct stored_trial *stored, void *context)
{
	struct analysis *analysis = context;
	struct series_analysis *out = analysis->out;
	struct leader trial = leader_of(analysis, stored);
	struct result result = result_of(&trial);
	enum trial_status status = stored->outcome.status;
	bool in_playoff = update_playoff(analysis, status, &trial);

	effects_add(&analysis->effects, trial.config, result);
	array_grow(&analysis->results, &analysis->capacity, analysis->count, sizeof(result));
	analysis->results[analysis->count++] = result;
	out->reported += trial.is_reported;
	out->contended += stored->outcome.contended;
	if (trial.is_default && !out->default_trial.config)
		out->default_trial =
			(struct default_trial){ report_keep(analysis->report, trial.config), status,
						analysis->count, NAN };
	if (status != TRIAL_OK) {
		out->failed++;
		add_failure(analysis, stored);
		return 0;
	}
	if (stored->outcome.has_figure)
		note_figure(analysis, result, stored->outcome.ratio > 0);
	if (result.score < analysis->scale.best.score)
		analysis->scale.best = result;
	if (!in_playoff)
		consider_leader(analysis, &trial);
	return 0;
}

static struct point point_at(const struct analysis *analysis, size_t index)
{
	return (struct point){ index + 1,
			       scale_relative(&analysis->scale, analysis->results[index]) };
}

/* Of a long series it lists only every so many trials. It thins the steps too, if they are many. */
static void finish_convergence(const struct analysis *analysis, struct convergence *out)
{
	size_t every = analysis->count / (MAX_POINTS + 1) + 1, best = 0, listed = SIZE_MAX;
	size_t most = analysis->count / every + 1;

	out->every = every;
	out->trials = report_alloc(analysis->report, most, sizeof(*out->trials));
	out->best = report_alloc(analysis->report, MAX_POINTS + most + 1, sizeof(*out->best));
	for (size_t i = 0; i < analysis->count; i++) {
		bool has_room =
			out->best_count < MAX_POINTS || i % every == 0 || i + 1 == analysis->count;

		if (analysis->results[i].score < analysis->results[best].score)
			best = i;
		/* The offset varies, or an exhaustive search would show one value only. */
		if (i % every == i / every % every)
			out->trials[out->trial_count++] = point_at(analysis, i);
		if (best != listed && result_is_ok(analysis->results[best]) && has_room) {
			out->best[out->best_count++] = point_at(analysis, best);
			listed = best;
		}
	}
}

/* They are compared with the first, which a play-off may have put before a luckier trial. */
static void finish_leaders(const struct analysis *analysis, struct series_analysis *out)
{
	const struct scale scale = { result_of(&analysis->leaders[0]),
				     analysis->scale.is_difference };

	out->leaders = analysis->leaders;
	out->leader_count = MIN(analysis->leader_count, MAX_LEADERS);
	for (size_t i = 0; i < out->leader_count; i++) {
		struct leader *leader = &out->leaders[i];
		struct result result = result_of(leader);

		report_keep(analysis->report, leader->config);
		leader->in_playoff = i < analysis->playoff_count;
		leader->relative = scale_relative(&scale, result);
		leader->error = leader->spread *
				(scale.is_difference ? fabs(result.figure) : leader->relative);
		if (leader->error > FURTHEST)
			leader->error = FURTHEST;
	}
}

static int commonest_first(const void *first, const void *second)
{
	const struct cause_item *a = first, *b = second;

	if (a->cause.count != b->cause.count)
		return a->cause.count > b->cause.count ? -1 : 1;
	return a->position < b->position ? -1 : 1;
}

static void finish_failures(struct hash_table *failures, struct report *report,
			    struct series_analysis *out)
{
	struct cause_item *items = failures->items;

	if (failures->count == 0)
		return;
	qsort(items, failures->count, sizeof(*items), commonest_first);
	out->failures = report_alloc(report, MAX_CAUSES, sizeof(*out->failures));
	for (size_t i = 0; i < failures->count; i++)
		if (i < MAX_CAUSES)
			out->failures[out->failure_count++] = items[i].cause;
		else
			out->failures_left_out += items[i].cause.count;
}

int series_analyse(const struct series_input *input, struct report *report,
		   struct series_analysis *out, struct error *err)
{
	size_t entries = input->playoff->count;
	CLEANUP(analysis_free)
	struct analysis analysis = {
		.input = input,
		.report = report,
		.out = out,
		.scale.best.score = INFINITY,
		.failures = HASH_TABLE(struct digest, struct cause_item),
		.leaders = report_alloc(report, entries + MAX_LEADERS + 1, sizeof(struct leader)),
		.playoff_count = entries,
	};

	for (size_t i = 0; i < entries; i++)
		insert_leader(&analysis, i, leader_of(&analysis, &input->playoff->places[i]));
	if (listed_series_each_trial(input->store, input->series, input->cancel, add_trial,
				     &analysis, err) < 0)
		return failure(err);
	out->summary.trials = analysis.count;
	out->is_difference = analysis.scale.is_difference;
	if (out->default_trial.config)
		out->default_trial.relative =
			point_at(&analysis, out->default_trial.number - 1).relative;
	/* A package does not tell in which order its trials were made. */
	if (input->series->latest)
		finish_convergence(&analysis, &out->convergence);
	finish_leaders(&analysis, out);
	effects_finish(&analysis.effects, &analysis.scale, report, out);
	finish_failures(&analysis.failures, report, out);
	return 0;
}
