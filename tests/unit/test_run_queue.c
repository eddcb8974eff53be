/* The order of a device's jobs, on simulated time. */
#include "daemon/jobs/run_queue.h"
#include "tests/support/harness.h"

#define MAX_ENTRIES 1000

struct simulation {
	struct run_queue *queue;
	double now;
	struct queue_entry entries[MAX_ENTRIES];
	char owners[MAX_ENTRIES];
	size_t count;
};

static void release_queue(void *queue)
{
	run_queue_free(queue);
}

static struct simulation *simulate(uint64_t each, uint64_t all)
{
	struct simulation *sim = keep_until_end(calloc(1, sizeof(*sim)), free);

	sim->queue = keep_until_end(run_queue_new("cpu", (struct allowance){ each, all }),
				    release_queue);
	return sim;
}

/* Users are letters. */
static void submit(struct simulation *sim, char user, enum priority priority, size_t count)
{
	for (; count > 0; count--, sim->count++) {
		sim->entries[sim->count] =
			(struct queue_entry){ .id = sim->count, .priority = priority };
		sim->owners[sim->count] = user;
		run_queue_join(sim->queue, &sim->entries[sim->count], (uint32_t)user, sim->now);
	}
}

static struct queue_entry *start_next(struct simulation *sim)
{
	struct queue_entry *entry = run_queue_next(sim->queue, sim->now);

	expect(entry, "no job is next");
	run_queue_start(entry, sim->now);
	return entry;
}

/* Runs @count jobs, and gives their owners. Those of 'L' take ten seconds, and others one. */
static const char *run_jobs(struct simulation *sim, size_t count)
{
	char *owners = keep_until_end(calloc(1, count + 1), free);

	for (size_t i = 0; i < count; i++) {
		struct queue_entry *entry = start_next(sim);

		assert_null(run_queue_next(sim->queue, sim->now));
		owners[i] = sim->owners[entry->id];
		sim->now += owners[i] == 'L' ? 10 : 1;
		run_queue_leave(entry, sim->now);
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
	assert_int_equal(run_queue_count_of(sim->queue, 'l'), 90);
	assert_int_equal(run_queue_count_of(sim->queue, 'n'), 80);
	assert_int_equal(run_queue_count_of(sim->queue, 'h'), 60);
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

static void a_running_job_is_preempted_only_for_one_that_would_start(STATE)
{
	struct simulation *sim = simulate(1, 1);
	struct queue_entry *running;

	submit(sim, 'a', PRIORITY_NORMAL, 2);
	running = start_next(sim);
	assert_false(run_queue_should_preempt(running, sim->now += 100));
	submit(sim, 'b', PRIORITY_LOW, 1);
	assert_true(run_queue_should_preempt(running, sim->now += 100));
	run_queue_requeue(running, sim->now);
	running = start_next(sim);
	assert_int_equal(running->id, 2);
	assert_false(run_queue_should_preempt(running, sim->now += 40));
	assert_true(run_queue_should_preempt(running, sim->now += 20));
	run_queue_leave(running, sim->now);
	running = start_next(sim);
	assert_int_equal(running->id, 0);
	submit(sim, 'a', PRIORITY_HIGH, 1);
	assert_true(run_queue_should_preempt(running, sim->now));
}

static void a_wide_queue_is_bounded_for_each_and_for_all(STATE)
{
	struct simulation *sim = simulate(2, 3);

	submit(sim, 'a', PRIORITY_NORMAL, 5);
	start_next(sim);
	start_next(sim);
	assert_null(run_queue_next(sim->queue, sim->now));
	submit(sim, 'b', PRIORITY_NORMAL, 5);
	assert_int_equal(start_next(sim)->id, 5);
	assert_null(run_queue_next(sim->queue, sim->now));
}

static void users_who_have_come_and_gone_take_no_memory(STATE)
{
	struct simulation *sim = simulate(1, 1);

	for (int user = 'a'; user <= 'z'; user++)
		submit(sim, (char)user, PRIORITY_NORMAL, 2);
	run_jobs(sim, 52);
	assert_null(sim->queue->accounts);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_hundred_urgent_jobs_do_not_starve_one_that_is_not),
		TEST(each_step_in_priority_doubles_the_share),
		TEST(shares_are_of_time_and_leaving_clears_no_debt),
		TEST(time_alone_costs_nothing),
		TEST(a_running_job_is_preempted_only_for_one_that_would_start),
		TEST(users_who_have_come_and_gone_take_no_memory),
		TEST(a_wide_queue_is_bounded_for_each_and_for_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
