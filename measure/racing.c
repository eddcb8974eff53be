#include "measure/racing.h"

#include "core/clock.h"
#include "core/statistics.h"
#include "measure/entrant.h"
#include "measure/load.h"
#include "measure/tally.h"
#include "measure/truth.h"

/* A turn is a few calls of one entrant, short against the machine's drift. */
#define TURN_SECONDS 0.0005
#define MAX_CALLS_PER_TURN 15
/* A warm call shorter than this would still feel whose data the last entrant left in the caches. */
#define WARMS_ITSELF_SECONDS 0.02
/* A second call with the other poison finds outputs that are also read, but only if it is cheap. */
#define CHEAP_SECONDS 0.25
#define TIMED_POISON 1

struct racing {
	struct rig *rig;
	const struct race *race;
	struct truth truth;
	struct tally tally;
	struct entrant entrants[RACE_MAX_ENTRANTS];
	struct race_result *result;
	bool was_held_back; /* in a sample that counts */
	struct error *err;
};

/* Makes ERR_CANDIDATE the entrant's outcome, and passes any status on. */
static int blame(struct racing *r, size_t entrant, enum trial_status as, int status)
{
	if (status == ERR_CANDIDATE && r->result->failed < 0) {
		r->result->failed = (int)entrant;
		outcome_fail(&r->result->outcomes[entrant], r->rig->has_crashed ? TRIAL_CRASH : as,
			     "%s", r->err->message);
	}
	return status;
}

static int call(struct racing *r, size_t entrant, unsigned poison, double *seconds)
{
	r->truth.tolerances = r->entrants[entrant].plan.tolerances;
	return blame(r, entrant, TRIAL_LAUNCH,
		     entrant_call(&r->entrants[entrant], poison, seconds, r->err));
}

static int take_sample(struct racing *r, size_t entrant, double *seconds)
{
	int status = entrant_time(&r->entrants[entrant], TIMED_POISON, seconds, r->err);

	r->truth.tolerances = r->entrants[entrant].plan.tolerances;
	r->was_held_back |= status == RUN_WAS_HELD_BACK;
	return blame(r, entrant, TRIAL_LAUNCH, status);
}

static int check_bounds(struct racing *r, size_t entrant)
{
	return blame(r, entrant, TRIAL_WRONG, entrant_check_bounds(&r->entrants[entrant], r->err));
}

static int check_last_call(struct racing *r, size_t entrant, unsigned poison)
{
	if (check_bounds(r, entrant) < 0)
		return failure(r->err);
	return blame(r, entrant, TRIAL_WRONG, truth_compare(&r->truth, poison, r->err));
}

static bool needs_checks(const struct racing *r, size_t entrant)
{
	return r->race->kind != RACE_TRIAL || entrant == r->race->count - 1;
}

static int capture_truth(struct racing *r)
{
	for (unsigned poison = 0; poison < POISON_COUNT; poison++) {
		double seconds;
		int poison_shows;

		if (call(r, 0, poison, &seconds) < 0 || check_bounds(r, 0) < 0 ||
		    (poison_shows = blame(r, 0, TRIAL_WRONG, truth_capture(&r->truth, r->err))) < 0)
			return failure(r->err);
		if (!poison_shows && seconds > CHEAP_SECONDS)
			break;
	}
	return blame(r, 0, TRIAL_WRONG, truth_validate(&r->truth, r->err));
}

/* The first call is never timed: it pays for page faults, and for whatever a driver put off. */
static int admit(struct racing *r, size_t entrant, const char *path)
{
	double seconds;

	if (blame(r, entrant, TRIAL_LAUNCH,
		  entrant_load(&r->entrants[entrant], r->rig, (unsigned)entrant,
			       &r->race->entrants[entrant], path, r->err)) < 0)
		return failure(r->err);
	if (!r->truth.sets)
		return capture_truth(r);
	if (call(r, entrant, 0, &seconds) < 0)
		return failure(r->err);
	return needs_checks(r, entrant) ? check_last_call(r, entrant, 0) : 0;
}

static int take_turn(struct racing *r, size_t entrant, double *seconds)
{
	double samples[MAX_CALLS_PER_TURN], start = clock_now(), sum = 0;
	bool warm = r->rig->cache == CACHE_COLD;
	size_t count = 0;

	while (count == 0 || (count < MAX_CALLS_PER_TURN && clock_now() - start < TURN_SECONDS)) {
		if (take_sample(r, entrant, &samples[count]) < 0)
			return failure(r->err);
		if (warm || samples[count] >= WARMS_ITSELF_SECONDS)
			sum += samples[count++];
		warm = true;
	}
	r->tally.lanes[entrant].samples += (unsigned)count;
	*seconds = median(samples, count);
	/* A clock coarser than the kernel ticks in few of the calls. */
	if (*seconds == 0)
		*seconds = sum / (double)count;
	return 0;
}

/* The order rotates and reverses, so that no entrant always follows the same other. */
static int run_round(struct racing *r)
{
	size_t round = r->tally.rounds, count = r->race->count;
	bool checked = (round & (round - 1)) == 0 && (round == 0 || r->race->kind == RACE_PLAYOFF);
	double seconds[RACE_MAX_ENTRANTS] = { 0 };

	for (size_t i = 0; i < count; i++) {
		size_t entrant = ((round % 2 ? count - 1 - i : i) + round / 2) % count;

		if (r->tally.lanes[entrant].retired)
			continue;
		if (take_turn(r, entrant, &seconds[entrant]) < 0 ||
		    (checked && needs_checks(r, entrant) &&
		     check_last_call(r, entrant, TIMED_POISON) < 0))
			return failure(r->err);
	}
	tally_add_round(&r->tally, seconds);
	return 0;
}

static int run_rounds(struct racing *r, double start)
{
	struct race limits = *r->race;
	size_t last = limits.count - 1;
	struct load_watch load;
	double first_round;
	bool disturbed;

	load_watch_start(&load, r->rig->fills_its_cores);
	first_round = clock_now();
	limits.max_seconds -= first_round - start;
	r->tally.race = &limits;
	do {
		if (run_round(r) < 0)
			return failure(r->err);
	} while (tally_goes_on(&r->tally, clock_now() - first_round));
	disturbed =
		r->was_held_back || (r->rig->uses_host_cores && load_watch_was_disturbed(&load));

	if (check_bounds(r, last) < 0)
		return failure(r->err);
	for (size_t i = last + 1; i-- > 0;) {
		if (!tally_outcome(&r->tally, i, &r->result->outcomes[i]))
			return blame(r, i, TRIAL_LAUNCH,
				     fail(r->err, ERR_CANDIDATE,
					  "the clock did not advance while it ran"));
		r->result->outcomes[i].disturbed = disturbed;
	}
	return 0;
}

static int return_to_scratch(struct racing *r)
{
	const char *scratch = r->rig->scratch;

	return scratch && chdir(scratch) < 0 ? fail_errno(r->err, "cannot work in %s", scratch) : 0;
}

static int run(struct racing *r, const char *const *paths)
{
	double start = clock_now();

	if (truth_open(&r->truth, r->rig, r->err) < 0)
		return failure(r->err);
	for (size_t i = 0; i < r->race->count; i++)
		if (admit(r, i, paths[i]) < 0 || return_to_scratch(r) < 0)
			return failure(r->err);
	if ((r->race->kind != RACE_CHECK && run_rounds(r, start) < 0) || return_to_scratch(r) < 0)
		return failure(r->err);
	return r->truth.from_file ? 0 : truth_save(&r->truth, r->err);
}

int racing_run(struct rig *rig, const struct race *race, const char *const *paths,
	       struct race_result *out, struct error *err)
{
	autofree struct racing *racing = calloc(1, sizeof(*racing));
	int status;

	if (!racing)
		return fail_memory(err);
	*out = (struct race_result){ .failed = -1 };
	racing->rig = rig;
	racing->race = race;
	racing->result = out;
	racing->err = err;
	status = run(racing, paths);
	for (size_t i = 0; i < race->count; i++)
		entrant_free(&racing->entrants[i]);
	truth_close(&racing->truth);
	return out->failed >= 0 ? 0 : status;
}
