/*
 * fill-store DIR TASK.json TARGET COMPILER SHAPES TRIALS
 *
 * Stores TRIALS made-up trials of random legal configs for each of SHAPES random gemm shapes, by
 * the code that jobs use, and lets the best of each answer for nearby shapes. Prints the shapes.
 */
#include <math.h>
#include <stdio.h>

#include "base/log.h"
#include "store/records/series.h"
#include "store/store.h"
#include "task/load/load.h"
#include "task/target/parse.h"
#include "tuner/space.h"

#define SHAPES_PER_COMMIT 100

struct filling {
	struct task *task;
	struct target *target;
	const char *compiler;
	int64_t first, end, trials;
};

/* Sizes from 8 to 8192, evenly on a log scale. */
static void name_shape(int64_t number, char *pairs, size_t size)
{
	struct random random = { (uint64_t)number };
	int sizes[3];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		sizes[i] = (int)exp2(3 + (double)random_below(&random, 10000) / 1000);
	snprintf(pairs, size, "m=%d,n=%d,k=%d", sizes[0], sizes[1], sizes[2]);
}

static int add_shape(struct txn *txn, const struct filling *filling, int64_t number)
{
	const struct setup setup = {
		filling->target->text, filling->compiler, "",
		"cold:clflush/1",      CACHE_COLD,	  filling->task->source_hash
	};
	const struct cancel_token cancel = { .deadline = INFINITY };
	struct random random = { (uint64_t)number };
	autoworkload *workload = NULL;
	struct trial trial = { .outcome = { .spread = 0.01, .samples = 30, .rounds = 10 } };
	struct nearby_check check = { .max_growth = 8 };
	double best = INFINITY;
	struct series series;
	struct shape shape;
	struct space space;
	char pairs[64];

	name_shape(number, pairs, sizeof(pairs));
	shape_init(&shape, filling->task);
	if (shape_read_pairs(&shape, pairs, txn->err) < 0 ||
	    workload_new(&shape, filling->target, &workload, txn->err) < 0 ||
	    series_open(txn, workload, &setup, &series) < 0)
		return failure(txn->err);
	space_init(&space, workload, &cancel, txn->err);
	for (int64_t i = 0; i < filling->trials; i++) {
		trial.score = trial.outcome.ratio =
			0.7 + (double)random_below(&random, 1000000) / 499999;
		trial.outcome.seconds = trial.score / 997;
		trial.speedup = 1 / trial.score;
		if (space_draw(&space, &random, SIZE_MAX, &trial.config) < 0 ||
		    series_add_trial(txn, &series, &trial, (uint64_t)number + 1, (uint64_t)i) < 0)
			return failure(txn->err);
		if (trial.score < best) {
			best = trial.score;
			check.config = trial.config;
		}
	}
	return series_add_nearby(txn, &series, &check);
}

static int add_shapes(struct txn *txn, void *context)
{
	const struct filling *filling = context;

	for (int64_t number = filling->first; number < filling->end; number++)
		if (add_shape(txn, filling, number) < 0)
			return failure(txn->err);
	return 0;
}

static int fill(int argc, char **argv, struct error *err)
{
	autotarget *target = NULL;
	autotask *task = NULL;
	autostore *store = NULL;
	struct filling filling = { 0 };
	int64_t shapes;
	char pairs[64];

	if (argc != 7 || !parse_integer(argv[5], &shapes) ||
	    !parse_integer(argv[6], &filling.trials))
		return fail_input(err,
				  "usage: fill-store DIR TASK.json TARGET COMPILER SHAPES TRIALS");
	if (store_open(argv[1], &store, err) < 0 || task_load(argv[2], &task, err) < 0 ||
	    target_parse(argv[3], &target, err) < 0)
		return failure(err);
	filling.task = task;
	filling.target = target;
	filling.compiler = argv[4];
	for (; filling.first < shapes; filling.first = filling.end) {
		filling.end = MIN(filling.first + SHAPES_PER_COMMIT, shapes);
		if (store_write(store, add_shapes, &filling, err) < 0)
			return failure(err);
	}
	for (int64_t number = 0; number < shapes; number++) {
		name_shape(number, pairs, sizeof(pairs));
		puts(pairs);
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct error err;

	if (fill(argc, argv, &err) == 0)
		return 0;
	log_error("%s", err.message);
	return 1;
}
