/* What happens on the device during a race, seen through a spy on each real back end. */
#include <math.h>

#include "base/clock.h"
#include "task/load/load.h"
#include "tests/support/dialect.h"
#include "tests/support/in_process.h"

static const struct backend *real;
static struct backend spy;
static struct text *events; /* a letter each: Poison, Copy, Flush, Run, Upload */
static double (*fake_clock)(void);
static bool (*is_throttled)(void);

#define THROTTLED_SECONDS 9

static int spy_set(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		   uint8_t byte, struct error *err)
{
	text_add(events, "P");
	return real->set(context, memory, offset, bytes, byte, err);
}

static int spy_copy(struct context *context, struct memory *to, struct memory *from, size_t offset,
		    size_t bytes, struct error *err)
{
	/* A buffer that is renewed is copied with its guards, and that is no part of a call. */
	text_add(events, offset > 0 ? "C" : "");
	return real->copy(context, to, from, offset, bytes, err);
}

static int spy_upload(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		      const void *from, struct error *err)
{
	text_add(events, "U");
	return real->upload(context, memory, offset, bytes, from, err);
}

static int spy_flush(struct context *context, const struct call *call, struct error *err)
{
	text_add(events, "F");
	return real->flush(context, call, err);
}

static int spy_run(struct context *context, struct program *program, const struct call *calls,
		   size_t count, double *seconds, struct error *err)
{
	int status = real->run(context, program, calls, count, seconds, err);

	text_add(events, "R");
	if (status >= 0 && is_throttled && is_throttled()) {
		*seconds = THROTTLED_SECONDS;
		return RUN_WAS_HELD_BACK;
	}
	if (fake_clock)
		*seconds = fake_clock();
	return status;
}

static void release_events(void *text)
{
	text_free(text);
	free(text);
}

static struct session *watched_session(const char *settings, double (*clock)(void))
{
	autotask *task = NULL;
	struct session *session;

	write_portable_task(
		"t",
		"'params': {'P': [0, 1]}, 'args': [{'name': 'x', 'type': 'float32', 'size': 9, "
		"'access': 'readwrite', 'tolerance': 0},"
		"{'name': 'y', 'type': 'float32', 'size': 1, 'access': 'write', 'tolerance': 0}]",
		"KERNEL void candidate(GLOBAL float *x, GLOBAL float *y) { *y = x[8] *= 2; }",
		NULL);
	assert_ok(task_load("t.json", &task, &test_error));
	session = open_session(task, first_device(current_backend()), settings);
	events = keep_until_end(calloc(1, sizeof(*events)), release_events);
	fake_clock = clock;
	is_throttled = NULL;
	real = session->buffers.handle.backend;
	spy = *real;
	spy.set = spy_set;
	spy.copy = spy_copy;
	spy.upload = spy_upload;
	spy.flush = spy_flush;
	spy.run = spy_run;
	session->buffers.handle.backend = &spy;
	return session;
}

static double slow_clock(void)
{
	return 2.5;
}

static struct race pair(double max_seconds)
{
	return (struct race){ .kind = RACE_TRIAL,
			      .configs = { { { 0 } }, { { 1 } } },
			      .count = 2,
			      .wanted_seconds = 0.1,
			      .max_seconds = max_seconds };
}

static size_t count_repeats(const char *pattern)
{
	size_t count = events->length / strlen(pattern);

	for (size_t i = 0; i < events->length; i++)
		expect(events->data[i] == pattern[i % strlen(pattern)], "the device saw %s",
		       events->data);
	return count;
}

/*
 * Only "run" is timed, so a flush that is its own event is outside the time. Nothing is uploaded.
 */
static void a_cold_call_has_one_flush_between_the_reset_and_itself(STATE)
{
	struct race_result *result =
		race_here(watched_session("'cache': 'cold'", slow_clock), pair(60));

	assert_int_equal(result->failed, -1);
	assert_true(result->outcomes[1].samples >= 3);
	assert_true(count_repeats("CPFR") >
		    result->outcomes[0].samples + result->outcomes[1].samples);
}

static void a_warm_call_has_no_flush(STATE)
{
	race_here(watched_session("'cache': 'warm'", slow_clock), pair(60));
	assert_true(count_repeats("CPR") > 6);
}

static double stopped_clock(void)
{
	return 0;
}

static double broken_clock(void)
{
	return NAN;
}

static void a_clock_that_tells_nothing_gives_no_time(STATE)
{
	double (*const clocks[])(void) = { stopped_clock, broken_clock };

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		struct race race = pair(INFINITY);
		struct race_result *result;

		race.wanted_seconds = INFINITY;
		result = race_here(watched_session("'cache': 'warm'", clocks[i]), race);
		assert_int_equal(result->failed, 1);
		assert_int_equal(result->outcomes[1].status, TRIAL_LAUNCH);
		assert_contains(result->outcomes[1].reason, "clock");
	}
}

static void one_round_is_enough_for_a_result(STATE)
{
	const struct outcome *outcome =
		&race_here(watched_session("", slow_clock), pair(0))->outcomes[1];

	assert_int_equal(outcome->rounds, 1);
	assert_true(outcome->seconds == 2.5 && outcome->ratio == 1 && outcome->spread == 0);
}

/* The first call of each kernel is what a driver compiles in, and must not be among the samples. */
static double slow_at_first(void)
{
	clock_sleep(0.001); /* so that a turn is one call, and no median hides it */
	return events->length <= 2 * strlen("CPFR") ? 1000 : 1;
}

static void the_first_call_is_never_timed(STATE)
{
	struct race_result *result = race_here(watched_session("", slow_at_first), pair(0));

	assert_true(result->outcomes[0].seconds == 1 && result->outcomes[1].seconds == 1);
}

static bool in_every_other_call(void)
{
	return events->length / strlen("CPFR") % 2 == 1;
}

static bool always(void)
{
	return true;
}

static void samples_under_a_throttled_clock_are_discarded_or_else_flagged(STATE)
{
	struct session *session = watched_session("", slow_clock);
	struct race_result *result;

	is_throttled = in_every_other_call;
	session->buffers.uses_host_cores = false;
	result = race_here(session, pair(0));
	assert_true(result->outcomes[0].seconds == 2.5 && result->outcomes[1].seconds == 2.5);
	assert_false(result->outcomes[1].disturbed);

	is_throttled = always;
	result = race_here(session, pair(0));
	assert_true(result->outcomes[1].seconds == THROTTLED_SECONDS &&
		    result->outcomes[1].disturbed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_cold_call_has_one_flush_between_the_reset_and_itself),
		TEST(a_warm_call_has_no_flush),
		TEST(a_clock_that_tells_nothing_gives_no_time),
		TEST(one_round_is_enough_for_a_result),
		TEST(the_first_call_is_never_timed),
		TEST(samples_under_a_throttled_clock_are_discarded_or_else_flagged),
	};

	return run_on_every_backend(tests, ARRAY_SIZE(tests));
}
