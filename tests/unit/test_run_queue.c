/* The order of a device's jobs, on simulated time. */
#include "daemon/jobs/run_queue.h"
#include "tests/support/harness.h"

#define MAX_PLACES 1000

struct simulation {
	struct run_queue *lane;
	double now;
	struct place places[MAX_PLACES];
	char owners[MAX_PLACES];
	size_t count;
};

static void release_lane(void *lane)
{
	run_queue_free(lane);
}

static struct simulation *simulate(uint64_t each, uint64_t all)
{
	struct simulation *sim = keep_until_end(calloc(1, sizeof(*sim)), free);

	sim->lane =
		keep_until_end(run_queue_new("cpu", (struct allowance){ each, all }), release_lane);
	return sim;
}

/* Users are letters. */
static void submit(struct simulation *sim, char user, enum priority priority, size_t count)
{
	for (; count > 0; count--, sim->count++) {
		sim->places[sim->count] = (struct place){ .id = sim->count, .priority = priority };
		sim->owners[sim->count] = user;
		assert_true(run_queue_join(sim->lane, &sim->places[sim->count], (uint32_t)user,
					   sim->now));
	}
}

static struct place *start_next(struct simulation *sim)
{
	struct place *place = run_queue_next(sim->lane, sim->now);

	expect(place, "no job is next");
	run_queue_start(place, sim->now);
	return place;
}

/* Runs @count jobs, and gives their owners. Those of 'L' take ten seconds, and others one. */
static const char *run_jobs(struct simulation *sim, size_t count)
{
	char *owners = keep_until_end(calloc(1, count + 1), free);

	for (size_t i = 0; i < count; i++) {
		struct place *place = start_next(sim);

		assert_null(run_queue_next(sim->lane, sim->now));
		owners[i] = sim->owners[place->id];
		sim->now += owners[i] == 'L' ? 10 : 1;
		run_queue_leave(place, sim->now);
	}
	return owners;
}

static void a_hundred_urgent_jobs_do_not_starve_one_that_is_not(STATE)
{
	struct simulation *sim = simulate(1, 1);

	submit(sim, 'a', PRIORITY_HIGH, 100);
	submit(sim, 'b', PRIORITY_LOW, 1);
	assert_string_equal(run_jobs(sim, 4), "abaa");
}

static void each_step_in_priority_doubles_the_share(STATE)
{
	struct simulation *sim = simulate(1, 1);

	submit(sim, 'l', PRIORITY_LOW, 100);
	submit(sim, 'n', PRIORITY_NORMAL, 100);
	submit(sim, 'h', PRIORITY_HIGH, 100);
	run_jobs(sim, 70);
	assert_int_equal(run_queue_count_of(sim->lane, 'l'), 90);
	assert_int_equal(run_queue_count_of(sim->lane, 'n'), 80);
	assert_int_equal(run_queue_count_of(sim->lane, 'h'), 60);
}

static void shares_are_of_time_and_leaving_clears_no_debt(STATE)
{
	struct simulation *sim = simulate(1, 1);

	submit(sim, 'L', PRIORITY_NORMAL, 1);
	submit(sim, 's', PRIORITY_NORMAL, 100);
	assert_string_equal(run_jobs(sim, 2), "Ls");
	submit(sim, 'L', PRIORITY_NORMAL, 1);
	assert_string_equal(run_jobs(sim, 12), "ssssssssssLs");
}

static void time_alone_costs_nothing(STATE)
{
	struct simulation *sim = simulate(1, 1);

	submit(sim, 'b', PRIORITY_NORMAL, 1);
	submit(sim, 'a', PRIORITY_NORMAL, 600);
	run_jobs(sim, 500);
	submit(sim, 'b', PRIORITY_NORMAL, 100);
	assert_string_equal(run_jobs(sim, 6), "ababab");
}

static void a_running_job_owes_its_place_only_to_who_would_get_it(STATE)
{
	struct simulation *sim = simulate(1, 1);
	struct place *running;

	submit(sim, 'a', PRIORITY_NORMAL, 2);
	running = start_next(sim);
	assert_false(run_queue_is_owed(running, sim->now += 100));
	submit(sim, 'b', PRIORITY_LOW, 1);
	assert_true(run_queue_is_owed(running, sim->now += 100));
	run_queue_send_back(running, sim->now);
	running = start_next(sim);
	assert_int_equal(running->id, 2);
	assert_false(run_queue_is_owed(running, sim->now += 40));
	assert_true(run_queue_is_owed(running, sim->now += 20));
	run_queue_leave(running, sim->now);
	running = start_next(sim);
	assert_int_equal(running->id, 0);
	submit(sim, 'a', PRIORITY_HIGH, 1);
	assert_true(run_queue_is_owed(running, sim->now));
}

static void a_wide_lane_is_bounded_for_each_and_for_all(STATE)
{
	struct simulation *sim = simulate(2, 3);

	submit(sim, 'a', PRIORITY_NORMAL, 5);
	start_next(sim);
	start_next(sim);
	assert_null(run_queue_next(sim->lane, sim->now));
	submit(sim, 'b', PRIORITY_NORMAL, 5);
	assert_int_equal(start_next(sim)->id, 5);
	assert_null(run_queue_next(sim->lane, sim->now));
}

static void users_who_have_come_and_gone_take_no_memory(STATE)
{
	struct simulation *sim = simulate(1, 1);

	for (char user = 'a'; user <= 'z'; user++)
		submit(sim, user, PRIORITY_NORMAL, 2);
	run_jobs(sim, 52);
	assert_null(sim->lane->accounts);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_hundred_urgent_jobs_do_not_starve_one_that_is_not),
		TEST(each_step_in_priority_doubles_the_share),
		TEST(shares_are_of_time_and_leaving_clears_no_debt),
		TEST(time_alone_costs_nothing),
		TEST(a_running_job_owes_its_place_only_to_who_would_get_it),
		TEST(users_who_have_come_and_gone_take_no_memory),
		TEST(a_wide_lane_is_bounded_for_each_and_for_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
