/* search-steps: what proposing a config costs, in large spaces and late in a search. */
#include <math.h>
#include <stdio.h>

#include "base/log.h"
#include "base/statistics.h"
#include "task/load/load.h"
#include "task/target/parse.h"
#include "tuner/tuner.h"

#define TRIALS 1000
#define LAST_STEPS 100
#define PRIOR_TRIALS 200

static const char sparse_task[] =
	"{\"name\": \"sparse\", \"backend\": \"external\", \"params\": {\"a\": \"range(100)\", "
	"\"b\": \"range(100)\", \"c\": \"range(100)\", \"d\": \"range(100)\", \"e\": "
	"\"range(100)\", "
	"\"f\": \"range(100)\"}, \"constraints\": [\"(a + 3*b + 7*c + 11*d + 97*e + 101*f) % 10000 "
	"== 5000\"]}";

/* A rough slope, which differs a little by @machine. */
static double made_up_time(const struct task *task, const struct config *config, uint64_t machine)
{
	struct random random = { quick_hash(machine, config,
					    task->param_count * sizeof(*config->picks)) };
	double time = 1 + (double)random_below(&random, 100) / 100;

	for (size_t i = 0; i < task->param_count; i++)
		time += fabs(config->picks[i] - 2.0) / 4;
	return time;
}

static int search_with(const struct tuning *tuning, double *seconds, struct error *err)
{
	CLEANUP(search_release) struct search search;

	search_init(&search, tuning, &tuning->cancel, err);
	for (size_t i = 0; i < tuning->trials; i++) {
		double start = clock_now();
		struct trial trial = { 0 };

		if (tuning->strategy->propose(&search, &trial.config) < 0)
			return failure(err);
		seconds[i] = clock_now() - start;
		trial.score = made_up_time(tuning->workload->task, &trial.config, tuning->seed);
		history_add(tuning->history, &trial);
	}
	return 0;
}

static int add_prior(struct tuning tuning, struct prior *out, struct error *err)
{
	CLEANUP(history_free) struct history history = { 0 };
	double seconds[PRIOR_TRIALS];
	const struct observation *best;

	tuning.history = &history;
	tuning.trials = PRIOR_TRIALS;
	out->weight = 1;
	if (search_with(&tuning, seconds, err) < 0 || history_leaders(&history, &best, 1) == 0)
		return failure(err);
	for (size_t i = 0; i < history.count; i++) {
		const struct config config = history_config(&history, &history.items[i]);

		prior_add_speed(out, &config, best->score / history.items[i].score);
	}
	return 0;
}

static int report(const struct workload *workload, size_t prior_count, struct error *err)
{
	CLEANUP(priors_free) struct priors priors = { 0 };
	CLEANUP(history_free) struct history history = { 0 };
	struct tuning tuning = { .workload = workload,
				 .strategy = strategy_find("auto", err),
				 .trials = TRIALS,
				 .cancel.deadline = INFINITY,
				 .history = &history };
	double seconds[TRIALS] = { 0 }, slowest = 0;

	for (; priors.count < prior_count; tuning.seed++)
		if (add_prior(tuning, &priors.items[priors.count++], err) < 0)
			return failure(err);
	tuning.priors = &priors;
	if (search_with(&tuning, seconds, err) < 0)
		return failure(err);
	for (size_t i = TRIALS - LAST_STEPS; i < TRIALS; i++)
		slowest = fmax(slowest, seconds[i]);
	printf("%-6s with %zu priors: first step %.1f ms; of the last %d of %d, median %.1f "
	       "ms, slowest %.1f ms\n",
	       workload->task->name, prior_count, 1e3 * seconds[0], LAST_STEPS, TRIALS,
	       1e3 * median(seconds + TRIALS - LAST_STEPS, LAST_STEPS), 1e3 * slowest);
	return 0;
}

static int report_task(const struct task *task, struct error *err)
{
	autoworkload *workload = NULL;
	autotarget *target = NULL;
	struct shape shape;

	shape_init(&shape, task);
	if (target_parse("llvm -mcpu=x86-64-v4", &target, err) < 0 ||
	    workload_new(&shape, target, &workload, err) < 0 || report(workload, 0, err) < 0)
		return failure(err);
	return report(workload, MAX_PRIORS, err);
}

int main(int argc, char **argv)
{
	struct error err = { ERR_INPUT, "usage: search-steps TASK_FILE" };
	autojson *definition = NULL;
	autotask *sparse = NULL;
	autotask *given = NULL;

	if (argc != 2 || task_load(argv[1], &given, &err) < 0 || report_task(given, &err) < 0 ||
	    json_parse(sparse_task, strlen(sparse_task), &definition, &err) < 0 ||
	    task_parse(definition, &sparse, &err) < 0 || report_task(sparse, &err) < 0) {
		log_error("%s", err.message);
		return 1;
	}
	return 0;
}
