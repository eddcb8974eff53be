#include "daemon/jobs/tuning/client_measurer.h"

#include <math.h>

#include "base/memory.h"
#include "base/statistics.h"
#include "protocol/timing_stats.h"

/* Failures in a row that count: of a new config, of the default, and of one that has worked. */
#define ATTEMPTS_IF_NEW 2
#define ATTEMPTS_IF_DEFAULT 3
#define ATTEMPTS_IF_WORKED 5
/* So do this many scattered ones, if other configs fail this many times less often. */
#define FREQUENT_FAILURES 5
#define FREQUENT_RATIO 4
/* Runs that show a figure to be exact. The winner and the default get one more at the end. */
#define EXACT_RUNS 2
/* Short rounds share a lease, so that the requests take little of the time. */
#define LEASE_SECONDS 0.01
#define MAX_ROUNDS_PER_LEASE (MAX_LEASE_RUNS / RACE_MAX_CONFIGS)
#define TRIAL_SHARE 0.1 /* of a budget: the most for one race of a trial */
#define LARGEST_QUOTIENT 1e50

/* A kernel's race ends after a time. A client's runs can be slow and noisy, so they go by count. */
static const struct precision {
	double error;
	size_t max_rounds;
} wanted_precision[] = {
	[RACE_TRIAL] = { 0.04, 5 },
	[RACE_PLAYOFF] = { 0.02, 14 },
	[RACE_SAMPLE] = { INFINITY, 0 },
};

struct run_record {
	struct digest config;
	size_t runs; /* that gave a result */
	size_t failures, failures_in_a_row;
	double first_figure;
	double seconds; /* that its last run took, with all that the client does around it */
};

/* A race under way. */
struct client_race {
	struct client_measurer *self;
	struct race race;
	const struct cancel_token *cancel;
	json_t *configs;
	struct run_record *records[RACE_MAX_CONFIGS];
	struct timing_stats stats;
	double figures[RACE_MAX_CONFIGS][MAX_ROUNDS];
	double elapsed; /* in timed leases */
	double scale;	/* of its figures, once one of them is not above zero; else 0 */
	bool contended;
	struct lease_result last;
	struct race_result *out;
	struct error *err;
};

static enum goal goal_of(const struct client_race *r)
{
	return r->self->tuning->workload->task->goal;
}

static double time_left(const struct client_race *r)
{
	return r->cancel->deadline - clock_now();
}

/* A config that has not run yet is taken to be like the last that did. */
static double run_seconds(const struct client_race *r, size_t index)
{
	return r->records[index]->seconds > 0 ? r->records[index]->seconds : r->self->run_seconds;
}

static double round_seconds(const struct client_race *r)
{
	double sum = 0;

	for (size_t i = 0; i < r->race.count; i++)
		sum += r->stats.times[i].is_eliminated ? 0 : run_seconds(r, i);
	return sum;
}

static bool is_default(const struct workload *workload, const struct config *config)
{
	struct config own;
	struct error ignored;

	return workload_default(workload, &own, &ignored) == 0 && config_equal(&own, config);
}

/* Any failure but a wrong output may be the host's, such as a port that was still in use. */
static bool is_lasting(const struct client_race *r, size_t index, enum trial_status status)
{
	const struct client_measurer *self = r->self;
	const struct run_record *own = r->records[index];
	const struct config *config = &r->race.configs[index];
	size_t other_failures = self->failures - own->failures + 1;
	size_t other_attempts = self->runs - own->runs + other_failures;

	if (status == TRIAL_WRONG || r->last.is_unanswered ||
	    (status == TRIAL_TIMEOUT && time_left(r) < 3 * r->last.seconds))
		return true;
	if (own->runs == 0 && !observation_succeeded(history_find(self->tuning->history, config)))
		return own->failures_in_a_row >= (is_default(self->tuning->workload, config)
							  ? ATTEMPTS_IF_DEFAULT
							  : ATTEMPTS_IF_NEW);
	return own->failures_in_a_row >= ATTEMPTS_IF_WORKED ||
	       (own->failures >= FREQUENT_FAILURES &&
		own->failures * other_attempts >
			FREQUENT_RATIO * other_failures * (own->runs + own->failures));
}

static void note_failure(struct client_race *r, size_t index)
{
	const struct outcome *failure = &r->last.report.failure;

	r->self->failures++;
	r->records[index]->failures++;
	r->records[index]->failures_in_a_row++;
	if (!is_lasting(r, index, failure->status))
		return;
	r->out->failed = (int)index;
	r->out->outcomes[index] = *failure;
}

/* The lease's time is shared out by the results if they are times, and else evenly. */
static void note_results(struct client_race *r, const struct race_lease *lease)
{
	const struct race_report *report = &r->last.report;
	struct client_measurer *self = r->self;
	bool is_time = goal_of(r) == GOAL_TIME;
	double sum = 0;

	for (size_t i = 0; i < report->count; i++)
		sum += is_time ? report->results[i] : 1;
	for (size_t i = 0; i < report->count; i++) {
		struct run_record *record = r->records[lease->order[i]];

		if (record->runs++ == 0)
			record->first_figure = report->results[i];
		self->has_varied |= report->results[i] != record->first_figure;
		self->runs++;
		record->failures_in_a_row = 0;
		if (report->failure.status == TRIAL_OK)
			record->seconds =
				r->last.seconds * (is_time ? report->results[i] : 1) / sum;
	}
	self->run_seconds = r->records[0]->seconds;
}

/* 1 if the lease was served without a failure. After a lasting one, the race has failed. */
static int serve(struct client_race *r, const struct race_lease *lease, double expected)
{
	struct race_client *client = r->self->client;

	/* A cancelled job has no last play-off, since its client may be what was interrupted. */
	if (cancel_check(&(struct cancel_token){ r->cancel->deadline - expected, r->cancel->stop,
						 STOP_SOON },
			 r->err) < 0 ||
	    client->serve(client, lease, expected, r->cancel, &r->last, r->err) < 0)
		return failure(r->err);
	return r->last.report.failure.status == TRIAL_OK;
}

/* If the client did not live to say, the config that has run least is the likeliest. */
static size_t find_culprit(const struct client_race *r, const struct race_lease *lease)
{
	size_t culprit = lease->order[r->last.report.count];

	for (size_t i = 0; r->last.is_unanswered && i < lease->run_count; i++)
		if (r->records[lease->order[i]]->runs < r->records[culprit]->runs)
			culprit = lease->order[i];
	return culprit;
}

static int serve_runs(struct client_race *r, struct race_lease *lease)
{
	double expected = 0;
	int served;

	lease->step = STEP_TIME;
	lease->configs = r->configs;
	lease->shape = r->self->shape;
	for (size_t i = 0; i < lease->run_count; i++)
		expected += run_seconds(r, lease->order[i]);
	served = serve(r, lease, expected);
	if (served < 0)
		return served;
	r->elapsed += r->last.seconds;
	r->contended |= r->last.contended;
	note_results(r, lease);
	if (!served)
		note_failure(r, find_culprit(r, lease));
	return served;
}

/* Those that a play-off could take, and those of this race. */
static void list_configs_to_keep(const struct client_race *r, struct config_set *out)
{
	const struct tuning *tuning = r->self->tuning;
	const struct observation *leaders[RACE_MAX_CONFIGS];
	size_t count = history_leaders(tuning->history, leaders, ARRAY_SIZE(leaders));
	struct config config;
	struct error ignored;

	for (size_t i = 0; i < count; i++) {
		config = history_config(tuning->history, leaders[i]);
		config_set_add(out, &config);
	}
	for (size_t i = 0; i < r->race.count; i++)
		config_set_add(out, &r->race.configs[i]);
	if (tuning->champion)
		config_set_add(out, tuning->champion);
	if (workload_default(tuning->workload, &config, &ignored) == 0)
		config_set_add(out, &config);
}

/* A new array of the configs that the client is to keep. The others are no longer prepared. */
static json_t *forget_losers(const struct client_race *r)
{
	CLEANUP(config_set_free) struct config_set wanted = { 0 };
	struct client_measurer *self = r->self;
	struct config_set kept = { 0 };
	json_t *keep = json_array();

	list_configs_to_keep(r, &wanted);
	for (size_t i = 0; i < config_set_count(&wanted); i++) {
		const struct config config = config_set_get(&wanted, i);

		json_array_append_new(keep, config_to_json(self->tuning->workload, &config));
		if (config_set_find(&self->prepared, &config) >= 0)
			config_set_add(&kept, &config);
	}
	config_set_free(&self->prepared);
	self->prepared = kept;
	return keep;
}

static int prepare_config(struct client_race *r, size_t index)
{
	struct client_measurer *self = r->self;
	autojson *configs = json_pack("[O]", json_array_get(r->configs, index));
	autojson *keep = forget_losers(r);
	const struct race_lease lease = { .step = STEP_PREPARE,
					  .configs = configs,
					  .run_count = 1,
					  .keep = keep,
					  .shape = self->shape };
	int served;

	/* A build that leaves no time for a round would be wasted. */
	if (self->prepare_seconds + round_seconds(r) > time_left(r))
		return fail(r->err, ERR_STOPPED, "the time ran out");
	served = serve(r, &lease, 0);
	if (served == 0)
		note_failure(r, index);
	if (served <= 0)
		return served;
	self->prepare_seconds = fmin(
		self->prepare_seconds > 0 ? 2 * self->prepare_seconds : INFINITY, r->last.seconds);
	config_set_add(&self->prepared, &r->race.configs[index]);
	return 0;
}

static int prepare_all(struct client_race *r)
{
	for (size_t i = 0; i < r->race.count; i++)
		while (r->out->failed < 0 &&
		       config_set_find(&r->self->prepared, &r->race.configs[i]) < 0)
			if (prepare_config(r, i) < 0)
				return failure(r->err);
	return 0;
}

/* Figures have ratios only above zero. Others are put on a scale that is smooth through zero. */
static void choose_scale(struct client_race *r, const double *figures)
{
	struct client_measurer *self = r->self;
	bool all_are_positive = true;

	if (figures[0] != 0)
		self->figure_scale = fabs(figures[0]);
	for (size_t i = 0; i < r->race.count; i++) {
		if (r->stats.times[i].is_eliminated)
			continue;
		all_are_positive &= figures[i] > 0;
		if (self->figure_scale == 0)
			self->figure_scale = fabs(figures[i]);
	}
	if (r->scale == 0 && !all_are_positive)
		r->scale = self->figure_scale > 0 ? self->figure_scale : 1;
}

/* Above zero, and lower for a better result. */
static double cost_of(const struct client_race *r, double result)
{
	double quotient;

	if (goal_of(r) == GOAL_TIME)
		return result;
	if (r->scale == 0)
		return outcome_absolute_score(
			&(struct outcome){ .has_figure = true, .figure = result }, goal_of(r));
	quotient = fmax(fmin(result / r->scale, LARGEST_QUOTIENT), -LARGEST_QUOTIENT);
	return exp(asinh(goal_of(r) == GOAL_MAXIMISE ? -quotient : quotient));
}

static void add_round(struct client_race *r, const double *results)
{
	double costs[RACE_MAX_CONFIGS] = { 0 };

	if (goal_of(r) != GOAL_TIME)
		choose_scale(r, results);
	for (size_t i = 0; i < r->race.count; i++) {
		struct candidate_times *times = &r->stats.times[i];

		if (times->is_eliminated)
			continue;
		costs[i] = cost_of(r, results[i]);
		r->figures[i][times->samples++] = results[i];
	}
	timing_stats_add_round(&r->stats, costs);
}

static bool needs_precision(struct client_race *r)
{
	const struct precision *wanted = &wanted_precision[r->race.kind];
	struct outcome outcome;

	for (size_t i = 1; i < r->race.count && r->stats.rounds < wanted->max_rounds; i++)
		if (!r->stats.times[i].is_eliminated &&
		    timing_stats_outcome(&r->stats, i, &outcome) &&
		    median_error(outcome.spread, outcome.rounds) > wanted->error)
			return true;
	return false;
}

static bool goes_on(struct client_race *r, double wanted_seconds)
{
	/* A config that has no rival only shows that it works, and warms the caches. */
	if (r->race.count == 1 && r->elapsed > wanted_seconds)
		return false;
	r->race.wanted_seconds = needs_precision(r) ? INFINITY : wanted_seconds;
	return timing_stats_goes_on(&r->stats, r->elapsed);
}

static size_t count_running(const struct client_race *r)
{
	size_t count = 0;

	for (size_t i = 0; i < r->race.count; i++)
		count += !r->stats.times[i].is_eliminated;
	return count;
}

static void plan_rounds(const struct client_race *r, struct race_lease *lease)
{
	size_t done = r->stats.rounds;
	size_t rounds = (size_t)fmax(
		1, fmin(LEASE_SECONDS / round_seconds(r), (double)MIN(done, MAX_ROUNDS_PER_LEASE)));

	for (size_t round = done; round < done + rounds; round++) {
		for (size_t turn = 0; turn < r->race.count; turn++) {
			size_t index = timing_stats_turn(&r->stats, round, turn);

			if (!r->stats.times[index].is_eliminated)
				lease->order[lease->run_count++] = (uint8_t)index;
		}
	}
}

/* A round that had a passing failure is run again whole, so that its results are of one moment. */
static int run_rounds(struct client_race *r)
{
	double wanted_seconds = r->race.wanted_seconds;

	r->race.max_seconds = r->elapsed + time_left(r);
	if (r->race.kind == RACE_TRIAL)
		r->race.max_seconds = fmin(r->race.max_seconds, TRIAL_SHARE * r->self->budget);
	while (r->out->failed < 0) {
		struct race_lease lease = { 0 };
		size_t width = count_running(r), turns = 0;
		double results[RACE_MAX_CONFIGS] = { 0 };
		int status;

		plan_rounds(r, &lease);
		status = serve_runs(r, &lease);
		if (status < 0)
			return status == ERR_STOPPED && r->stats.rounds > 0 &&
					       !tuning_must_stop(r->self->tuning)
				       ? 0
				       : status;
		for (size_t i = 0; r->out->failed < 0 && i < r->last.report.count; i++) {
			results[lease.order[i]] = r->last.report.results[i];
			if (++turns < width)
				continue;
			turns = 0;
			add_round(r, results);
			if (!goes_on(r, wanted_seconds))
				return 0;
		}
	}
	return 0;
}

/* A coarse figure repeats by chance, so none is exact once any has been seen to vary. */
static bool are_figures_exact(const struct client_race *r)
{
	return goal_of(r) != GOAL_TIME && !r->self->has_varied;
}

/* Runs each config until its figure has repeated. If all have, that makes the race's one round. */
static int run_until_repeated(struct client_race *r)
{
	size_t wanted = EXACT_RUNS + (r->race.kind == RACE_SAMPLE);
	double figures[RACE_MAX_CONFIGS] = { 0 };

	while (r->out->failed < 0 && are_figures_exact(r)) {
		struct race_lease lease = { 0 };

		for (size_t i = 0; i < r->race.count; i++) {
			figures[i] = r->records[i]->first_figure;
			if (r->records[i]->runs < wanted)
				lease.order[lease.run_count++] = (uint8_t)i;
		}
		if (lease.run_count == 0) {
			add_round(r, figures);
			break;
		}
		if (serve_runs(r, &lease) < 0)
			return failure(r->err);
	}
	return 0;
}

static void write_outcomes(struct client_race *r)
{
	for (size_t i = 0; i < r->race.count; i++) {
		struct outcome *outcome = &r->out->outcomes[i];

		timing_stats_outcome(&r->stats, i, outcome);
		outcome->contended = r->contended;
		if (goal_of(r) == GOAL_TIME)
			continue;
		outcome->has_figure = true;
		outcome->figure = median(r->figures[i], outcome->samples);
		outcome->seconds = r->records[i]->seconds;
		outcome->is_exact = are_figures_exact(r);
		if (outcome->is_exact)
			outcome->samples = (unsigned)r->records[i]->runs;
	}
}

static int time_configs(struct client_race *r)
{
	if (prepare_all(r) < 0 || run_until_repeated(r) < 0 ||
	    (r->stats.rounds == 0 && run_rounds(r) < 0))
		return failure(r->err);
	if (r->out->failed < 0)
		write_outcomes(r);
	return 0;
}

/* A client that has nothing to judge by at that shape says so with "launch". */
static int check_nearby(struct client_race *r)
{
	autojson *shape = shape_to_json(&r->race.nearby->shape);
	const struct race_lease lease = {
		.step = STEP_CHECK, .configs = r->configs, .run_count = 1, .shape = shape
	};
	const struct outcome *failure = &r->last.report.failure;
	int served = 0;

	for (int i = 0; served == 0 && i < ATTEMPTS_IF_NEW && failure->status != TRIAL_WRONG; i++)
		served = serve(r, &lease, 0);
	if (served != 0)
		return MIN(served, 0);
	if (failure->status == TRIAL_LAUNCH)
		return fail_input(r->err, "%s", failure->reason);
	r->out->failed = 0;
	r->out->outcomes[0] = *failure;
	return 0;
}

/* Adding one may move the others. */
static void find_records(struct client_race *r)
{
	struct digest keys[RACE_MAX_CONFIGS];

	for (size_t i = 0; i < r->race.count; i++) {
		keys[i] = digest_of(&r->race.configs[i], sizeof(r->race.configs[i]));
		hash_table_add(&r->self->records, &keys[i]);
	}
	for (size_t i = 0; i < r->race.count; i++)
		r->records[i] = hash_table_find(&r->self->records, &keys[i]);
}

static int run_race(struct measurer *measurer, const struct race *race,
		    const struct cancel_token *cancel, struct race_result *out, struct error *err)
{
	struct client_measurer *self = CONTAINER_OF(measurer, struct client_measurer, measurer);
	const struct workload *workload = race->nearby ? race->nearby : self->tuning->workload;
	autofree struct client_race *r = xcalloc(1, sizeof(*r));
	autojson *configs = json_array();
	int status;

	*out = (struct race_result){ .failed = -1 };
	for (size_t i = 0; i < race->count; i++)
		json_array_append_new(configs, config_to_json(workload, &race->configs[i]));
	r->self = self;
	r->race = *race;
	r->cancel = cancel;
	r->configs = configs;
	r->stats.race = &r->race;
	r->out = out;
	r->err = err;
	find_records(r);
	status = race->nearby ? check_nearby(r) : time_configs(r);
	self->client->end_race(self->client);
	for (size_t i = 0; i < race->count; i++)
		out->outcomes[i].reported = true;
	/* At another shape, the default is built and run too. */
	measurer->nearby_costs =
		(struct nearby_costs){ .reference_seconds = self->run_seconds,
				       .build_seconds = 2 * self->prepare_seconds };
	return status;
}

/* A client does one thing at a time, so nothing is built ahead of its race. */
static int prepare_later(struct measurer *measurer, const struct config *config, struct error *err)
{
	(void)measurer, (void)config, (void)err;
	return 0;
}

static int prepare_nearby_later(struct measurer *measurer, const struct workload *workload,
				const struct config *config, struct error *err)
{
	(void)workload;
	return prepare_later(measurer, config, err);
}

void client_measurer_init(struct client_measurer *self, const struct tuning *tuning,
			  struct race_client *client)
{
	bool is_checked = tuning->workload->task->is_checked;

	*self = (struct client_measurer){
		.measurer = { .batch = 1,
			      .prepare = prepare_later,
			      .race = run_race,
			      .prepare_nearby = is_checked ? prepare_nearby_later : NULL },
		.tuning = tuning,
		.client = client,
		.budget = tuning->cancel.deadline - clock_now(),
		.records = HASH_TABLE(struct digest, struct run_record),
	};
}

void client_measurer_free(struct client_measurer *self)
{
	hash_table_free(&self->records);
	config_set_free(&self->prepared);
}
