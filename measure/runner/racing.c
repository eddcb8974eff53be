#include "measure/runner/racing.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "measure/check/check.h"
#include "measure/runner/load.h"
#include "measure/runner/placement.h"
#include "protocol/timing_stats.h"

/* A turn is a few calls of one candidate, short against the drift in the device's speed. */
#define TURN_SECONDS 0.0005
#define MAX_CALLS_PER_TURN 15
/* A shorter warm call would still be slowed by the last candidate's data in the caches. */
#define WARMS_ITSELF_SECONDS 0.02
#define TIMED_POISON 1
/* Outputs are read after every turn, as long as that takes no more of the race than this. */
#define CHECKING_SHARE 0.1
/* Runs in a row whose bits are compared, and the time for them, without the filter and with it. */
#define WANTED_RUNS 32
#define COMPARING_SECONDS 0.001
#define FEWEST_FILTERED_RUNS 3
#define FILTERED_COMPARING_SECONDS 0.25

struct racing {
	struct workload_buffers *buffers;
	const struct race *race;
	struct reference_output reference;
	struct timing_stats stats;
	struct candidate candidates[RACE_MAX_CONFIGS];
	struct check_state states[RACE_MAX_CONFIGS];
	struct placement placement;
	double first_round, load_seconds, checking_seconds;
	unsigned forks_seen[RACE_MAX_CONFIGS]; /* by the time of its last turn */
	size_t last_threads;		       /* of the candidate that had the last turn */
	struct race_result *result;
	bool was_held_back; /* in a sample that counts */
	struct error *err;
};

/* Makes ERR_CANDIDATE the candidate's outcome, and passes any status on. */
static int record_failure(struct racing *r, size_t index, enum trial_status as, int status)
{
	if (status == ERR_CANDIDATE && r->result->failed < 0) {
		r->result->failed = (int)index;
		outcome_fail(&r->result->outcomes[index],
			     r->buffers->has_crashed ? TRIAL_CRASH : as, "%s", r->err->message);
	}
	return status;
}

static int take_sample(struct racing *r, size_t index, double *seconds)
{
	int status = candidate_time(&r->candidates[index], TIMED_POISON, seconds, r->err);

	r->was_held_back |= status == RUN_WAS_HELD_BACK;
	return record_failure(r, index, TRIAL_LAUNCH, status);
}

static int check_bounds(struct racing *r, size_t index)
{
	return record_failure(r, index, TRIAL_WRONG,
			      candidate_check_bounds(&r->candidates[index], r->err));
}

static int check_last_call(struct racing *r, size_t index)
{
	struct check_state *state = &r->states[index];
	double start = clock_now();
	int status;

	state->failure_status = TRIAL_WRONG;
	status = check_outputs(&r->reference, &r->candidates[index], TIMED_POISON, state, r->err);
	r->checking_seconds += clock_now() - start;
	return record_failure(r, index, state->failure_status, status);
}

static bool needs_checks(const struct racing *r, size_t index)
{
	return r->race->kind == RACE_TRIAL ? index == r->race->count - 1
					   : r->race->kind != RACE_SAMPLE;
}

/* The first call is never timed: it pays for page faults, and for whatever a driver put off. */
static int load_and_check(struct racing *r, size_t number, const char *path)
{
	struct candidate *candidate = &r->candidates[number];
	struct check_state *state = &r->states[number];
	double start = clock_now();
	int status = candidate_load(candidate, r->buffers, (unsigned)number,
				    &r->race->configs[number], path, r->err);

	/* A driver's code is not loaded again when it is renewed. */
	r->load_seconds += r->buffers->handle.backend->move_code ? clock_now() - start : 0;
	state->failure_status = TRIAL_LAUNCH;
	if (status >= 0 && (needs_checks(r, number) || !reference_header(&r->reference)))
		status = check_first_call(&r->reference, candidate, state, r->err);
	else if (status >= 0)
		status = candidate_call(candidate, 0, &state->seconds, r->err);
	r->result->outcomes[number].seconds = state->seconds;
	r->load_seconds += state->seconds;
	return record_failure(r, number, state->failure_status, status);
}

/* After a fork for verify, the first write to each page of its own would be timed. */
static int recover_from_forks(struct racing *r, size_t index)
{
	double seconds;

	if (r->forks_seen[index] == r->buffers->forks)
		return 0;
	r->forks_seen[index] = r->buffers->forks;
	return record_failure(
		r, index, TRIAL_LAUNCH,
		candidate_call(&r->candidates[index], TIMED_POISON, &seconds, r->err));
}

static int take_turn(struct racing *r, size_t index, double *seconds)
{
	double samples[MAX_CALLS_PER_TURN], start = clock_now(), sum = 0;
	size_t count = 0, threads = r->candidates[index].plan.threads;
	/* Even a cold call is not to pay for starting threads that the last candidate ended. */
	bool warm = r->buffers->cache == CACHE_COLD && threads == r->last_threads;

	r->last_threads = threads;
	while (count == 0 || (count < MAX_CALLS_PER_TURN && clock_now() - start < TURN_SECONDS)) {
		if (take_sample(r, index, &samples[count]) < 0)
			return failure(r->err);
		if (warm || samples[count] >= WARMS_ITSELF_SECONDS)
			sum += samples[count++];
		warm = true;
	}
	r->stats.times[index].samples += (unsigned)count;
	*seconds = median(samples, count);
	/* A clock coarser than the kernel ticks in few of the calls. */
	if (*seconds == 0)
		*seconds = sum / (double)count;
	return 0;
}

static int check_turn(struct racing *r, size_t index)
{
	size_t round = r->stats.rounds;
	bool is_due = (round & (round - 1)) == 0 && (round == 0 || r->race->kind == RACE_PLAYOFF);

	if (is_due && check_bounds(r, index) < 0)
		return failure(r->err);
	return is_due || r->checking_seconds < CHECKING_SHARE * (clock_now() - r->first_round)
		       ? check_last_call(r, index)
		       : 0;
}

static int run_round(struct racing *r)
{
	double seconds[RACE_MAX_CONFIGS] = { 0 };
	int status = placement_vary(&r->placement, r->err);

	if (status < 0)
		return record_failure(r, r->placement.failed, TRIAL_LAUNCH, status);
	for (size_t i = 0; i < r->race->count; i++) {
		size_t index = timing_stats_turn(&r->stats, r->stats.rounds, i);

		if (r->stats.times[index].is_eliminated)
			continue;
		if (recover_from_forks(r, index) < 0 || take_turn(r, index, &seconds[index]) < 0 ||
		    (needs_checks(r, index) && check_turn(r, index) < 0))
			return failure(r->err);
	}
	timing_stats_add_round(&r->stats, seconds);
	return 0;
}

/* The rounds check only a turn's last call, and a config that loses at once has one turn. */
static int compare_runs(struct racing *r, size_t index)
{
	const struct check_state *state = &r->states[index];
	bool is_filtered = r->race->compares_runs;
	double deadline = clock_now() - state->seconds +
			  (is_filtered ? FILTERED_COMPARING_SECONDS : COMPARING_SECONDS);
	double seconds;

	for (int runs = 0; runs < WANTED_RUNS && !state->varies; runs++) {
		if (clock_now() > deadline && (!is_filtered || runs >= FEWEST_FILTERED_RUNS))
			break;
		if (take_sample(r, index, &seconds) < 0 || check_last_call(r, index) < 0)
			return failure(r->err);
	}
	return 0;
}

static const struct candidate *find_widest(const struct racing *r)
{
	const struct candidate *widest = r->candidates;

	for (size_t i = 1; i < r->race->count; i++)
		if (r->candidates[i].plan.threads > widest->plan.threads)
			widest = &r->candidates[i];
	return widest;
}

static int run_rounds(struct racing *r, double start)
{
	struct race limits = *r->race;
	size_t last = limits.count - 1;
	struct load_watch load;
	bool disturbed;

	r->last_threads = r->candidates[last].plan.threads;
	/* It watches the cores that are in use now. */
	candidate_use_threads(find_widest(r));
	load_watch_start(&load, r->buffers->fills_its_cores);
	r->first_round = clock_now();
	limits.max_seconds -= r->first_round - start;
	r->stats.race = &limits;
	r->placement = (struct placement){ .buffers = r->buffers,
					   .candidates = r->candidates,
					   .stats = &r->stats };
	placement_start(&r->placement, r->load_seconds);
	do {
		if (run_round(r) < 0)
			return failure(r->err);
	} while (timing_stats_goes_on(&r->stats, clock_now() - r->first_round));
	disturbed = r->was_held_back ||
		    (r->buffers->uses_host_cores && load_watch_was_disturbed(&load));

	for (size_t i = 0; i <= last; i++)
		if (needs_checks(r, i) && compare_runs(r, i) < 0)
			return failure(r->err);
	if (check_bounds(r, last) < 0)
		return failure(r->err);
	for (size_t i = last + 1; i-- > 0;) {
		if (!timing_stats_outcome(&r->stats, i, &r->result->outcomes[i]))
			return record_failure(r, i, TRIAL_LAUNCH,
					      fail(r->err, ERR_CANDIDATE,
						   "the clock did not advance while it ran"));
		r->result->outcomes[i].disturbed = disturbed;
		r->result->outcomes[i].varies = r->states[i].varies;
	}
	return 0;
}

static int run(struct racing *r, const char *const *paths)
{
	double start = clock_now();

	if (reference_open(&r->reference, r->buffers, OUTLIER_NONE, r->err) < 0)
		return failure(r->err);
	for (size_t i = 0; i < r->race->count; i++)
		if (load_and_check(r, i, paths[i]) < 0 ||
		    workload_buffers_return_to_scratch(r->buffers, r->err) < 0)
			return failure(r->err);
	if ((r->race->kind != RACE_CHECK && run_rounds(r, start) < 0) ||
	    workload_buffers_return_to_scratch(r->buffers, r->err) < 0)
		return failure(r->err);
	return reference_save(&r->reference, r->err);
}

int racing_run(struct workload_buffers *buffers, const struct race *race, const char *const *paths,
	       struct race_result *out, struct error *err)
{
	autofree struct racing *racing = xcalloc(1, sizeof(*racing));
	int status;

	*out = (struct race_result){ .failed = -1 };
	buffers->is_timed = race->kind != RACE_CHECK;
	racing->buffers = buffers;
	racing->race = race;
	racing->result = out;
	racing->err = err;
	status = run(racing, paths);
	for (size_t i = 0; i < race->count; i++)
		candidate_free(&racing->candidates[i]);
	reference_close(&racing->reference);
	return out->failed >= 0 ? 0 : status;
}
