/* What `autotune run` and `compile` become. A model runs here, and never in the daemon. */
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/overwrite.h"
#include "graph/ir/dot.h"
#include "graph/onnx/lower/library.h"
#include "graph/onnx/support.h"
#include "graph/run/compile.h"
#include "graph/run/report.h"

static int write_graph(const struct run *run, enum run_option option, struct error *err)
{
	return given(run, option) ? graph_write_dot(&run->graph, given(run, option), err) : 0;
}

static bool runs_model(const struct run *run)
{
	return !given(run, RUN_TUNE_ONLY) && !given(run, RUN_LIST_WORKLOADS);
}

static int load_libraries(struct run *run, struct error *err)
{
	const char *path;

	for (size_t next = 0; (path = run_option_next(run->invocation, RUN_LIBRARY, &next));) {
		overwrite_forbid(path);
		if (library_load(&run->graph, path, err) < 0)
			return fail_at(err, "--c-opr-lib");
	}
	return 0;
}

/* Nobody should have to find the right inputs for a model, only to be told that it cannot run. */
static int bind_inputs(struct run *run, struct error *err)
{
	struct error refusal;

	if (run_bind_inputs(run, err) == 0)
		return 0;
	if (!runs_model(run) || graph_check_support(&run->graph, &refusal) == 0)
		return failure(err);
	*err = refusal;
	return fail_at(err, "%s", run->invocation->words[0]);
}

static int optimise(struct run *run, struct pass_result *results, struct error *err)
{
	struct pass_options options = run_pass_options(run);

	options.allows_gaps = !runs_model(run);
	for (enum pass_id id = 0; id < PASS_COUNT; id++)
		if (pass_apply(&run->graph, id, &options, &results[id], err) < 0)
			return fail_at(err, "%s", run->invocation->words[0]);
	return 0;
}

/* All that can be wrong with the model or its inputs shows here. */
static int load(struct run *run, struct error *err)
{
	struct pass_result results[PASS_COUNT];
	struct model_summary summary;
	double start = clock_now();

	if (load_libraries(run, err) < 0 ||
	    onnx_load(run->invocation->words[0], &run->graph, &summary, err) < 0 ||
	    bind_inputs(run, err) < 0 || write_graph(run, RUN_GRAPH_BEFORE, err) < 0 ||
	    runtime_find(&run->runtime, run->options.device, run->options.threads, err) < 0 ||
	    optimise(run, results, err) < 0 || write_graph(run, RUN_GRAPH_AFTER, err) < 0 ||
	    (runs_model(run) && run_read_expected(run, err) < 0) ||
	    layers_find(&run->layers, &run->graph, &run->runtime, err) < 0)
		return failure(err);
	return report_load(run, &summary, results, clock_now() - start, err);
}

static int prepare(struct run *run, double start, struct error *err)
{
	run->copies = xcalloc(run->options.copies, sizeof(*run->copies));
	if (schedule_make(&run->schedule, &run->graph, &run->layers, &run->runtime,
			  given(run, RUN_SHARE_PARAM_MEM) != NULL, err) < 0)
		return failure(err);
	for (size_t i = 0; i < run->options.copies; i++)
		if (instance_open(&run->copies[i], &run->schedule, err) < 0 ||
		    instance_load(&run->copies[i], (uint64_t)run->options.seed, err) < 0 ||
		    (given(run, RUN_RECORD) && instance_record(&run->copies[i], err) < 0))
			return failure(err);
	return report_preparation(run, clock_now() - start, err);
}

static bool all_copies_have_run(const struct run *run)
{
	for (size_t i = 0; i < run->options.copies; i++)
		if (!run->copies[i].has_run && run->schedule.step_count > 0)
			return false;
	return true;
}

/* With no iterations there may be no outputs yet, and some options need them. */
static int finish(struct run *run, struct error *err)
{
	if (!all_copies_have_run(run) && !given(run, RUN_EXPECT) && !given(run, RUN_BIN_OUT_DUMP))
		return 0;
	for (size_t i = 0; i < run->options.copies; i++)
		if (!run->copies[i].has_run && (instance_run(&run->copies[i], err) < 0 ||
						instance_check_faults(&run->copies[i], err) < 0))
			return failure(err);
	return run_finish_outputs(run, err);
}

static void wait_for_debugger(void)
{
	char byte;

	log_info("this is process %d; attach the debugger, and then press Enter", (int)getpid());
	while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
		;
}

static int run_in_order(struct run *run, struct error *err)
{
	double start;
	int status;

	if (run_options_read(run->invocation, &run->options, err) < 0)
		return failure(err);
	if (given(run, RUN_EXPECT) && !runs_model(run))
		log_warning("--expect compares nothing, since the model does not run");
	if (given(run, RUN_WAIT_GDB))
		wait_for_debugger();
	status = load(run, err);
	report_missing(run, &run->graph, status == 0);
	if (status < 0)
		return failure(err);
	if (given(run, RUN_LIST_WORKLOADS)) {
		report_workloads(run);
		return 0;
	}
	start = clock_now();
	if (run_choose_configs(run, err) < 0 || (run->options.tunes && run_tune(run, err) < 0) ||
	    report_matches(run, err) < 0)
		return failure(err);
	connection_close(&run->invocation->connection);
	if (given(run, RUN_TUNE_ONLY))
		return 0;
	if (prepare(run, run->options.tunes ? clock_now() : start, err) < 0 ||
	    run_time(run, err) < 0 || run_profile(run, err) < 0)
		return failure(err);
	return finish(run, err);
}

static int run_stages(struct invocation *invocation, struct error *err)
{
	CLEANUP(run_free) struct run run = { .invocation = invocation, .report = json_object() };
	int status = run_in_order(&run, err);

	if (status == 0 || run.failed_checks > 0 || run.graph.missing)
		invocation_print_json(invocation, run.report);
	return status;
}

static const struct command run_command = {
	.name = "run",
	.synopsis = "MODEL.onnx",
	.summary = RUN_SUMMARY,
	.option_table = run_option_specs,
	.options = OPTIONS(RUN_OPTION_GROUP),
	.min_words = 1,
	.max_words = 1,
	.run = run_stages,
};

int main(int argc, char **argv)
{
	const struct command *command =
		streq(argv[0], COMPILER_NAME) ? &model_compile_command : &run_command;
	struct invocation invocation = { 0 };
	struct error err;

	memory_exit_on_failure();
	overwrite_track_inputs();
	argc = run_arguments_adapt(argc, argv);
	return invocation_end(&invocation,
			      command_invoke(command, argc - 1, argv + 1, &invocation, &err), &err);
}
