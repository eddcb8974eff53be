#include "bench/common/race.h"

#include <sched.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/statistics.h"

#define MIN_ROUNDS 21
#define MAX_ROUNDS 1001
#define WARMING_CALLS 2
#define TURN_SECONDS 0.002
#define MAX_CALLS 200

static double take_turn(const struct race *race, const struct runner *runner)
{
	double samples[MAX_CALLS], start;
	size_t count = 0;

	if (race->take_turn)
		return race->take_turn(runner);
	if (race->rest_seconds > 0)
		clock_sleep(race->rest_seconds);
	for (int i = 0; i < WARMING_CALLS; i++)
		runner->run(runner->context);
	for (start = clock_now();
	     count == 0 || (count < MAX_CALLS && clock_now() - start < TURN_SECONDS);) {
		double before = clock_now();

		runner->run(runner->context);
		samples[count++] = clock_now() - before;
	}
	return median(samples, count);
}

static size_t hold_rounds(const struct race *race, double seconds[][MAX_ROUNDS])
{
	size_t order[MAX_RUNNERS] = { 0 }, round = 0;
	size_t least = race->least_rounds ? race->least_rounds : MIN_ROUNDS;
	struct random random = { 2 };
	double start = clock_now();

	for (; round < least || (round < MAX_ROUNDS && clock_now() - start < race->wanted_seconds);
	     round++) {
		for (size_t i = 0; i < race->count; i++) {
			size_t other = random_below(&random, i + 1);

			order[i] = i;
			order[i] = order[other];
			order[other] = i;
		}
		for (size_t i = 0; i < race->count; i++)
			seconds[order[i]][round] = take_turn(race, &race->runners[order[i]]);
	}
	return round;
}

void race_run(const struct race *race)
{
	static double seconds[MAX_RUNNERS][MAX_ROUNDS];
	size_t rounds = hold_rounds(race, seconds);

	for (size_t i = 0; i < race->count; i++) {
		double ratios[MAX_ROUNDS], own[MAX_ROUNDS];

		for (size_t round = 0; round < rounds; round++) {
			own[round] = seconds[i][round];
			ratios[round] = own[round] / seconds[0][round];
		}
		printf("%s %.1f %.4f\n", race->runners[i].name,
		       1e-9 * race->operations / median(own, rounds), median(ratios, rounds));
	}
}

void stay_on_one_core(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}
