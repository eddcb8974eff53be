/* Kernel Tuner caches, T4 results and CLBlast's output, plain or gzipped. */
#include "formats/formats.h"
#include "task/load/load.h"
#include "task/target/parse.h"

#include "protocol/trial.h"
#include "tests/fuzz/fuzz.h"

static void check_trial(const struct workload *workload, const json_t *trial)
{
	enum trial_status status;
	struct config config;

	must(accepted(workload_read_config(workload, json_object_get(trial, "config"), &config,
					   &fuzz_error)));
	must(accepted(trial_status_parse(json_get_string(trial, "status"), &status, &fuzz_error)));
	must((status == TRIAL_OK) ==
	     (json_get_number(trial, "seconds") > 0 || json_object_get(trial, "figure")));
}

bool fuzz_recording(const struct text *input)
{
	const struct recording_hints hints = { .file = "made-up.json" };
	autoclose int fd = open_as_file(input);
	autorecording recording = { 0 };
	autotask *task = NULL;
	autotarget *target = NULL;
	autoworkload *workload = NULL;
	struct shape shape;
	json_t *trial;
	size_t i;

	if (!accepted(formats_read_recording(fd, &hints, &recording, &fuzz_error)))
		return false;
	must(accepted(task_parse(recording.task, &task, &fuzz_error)));
	must(accepted(target_parse(recording.target, &target, &fuzz_error)));
	shape_init(&shape, task);
	must(accepted(workload_new(&shape, target, &workload, &fuzz_error)));
	must(json_array_size(recording.trials) > 0);
	json_array_foreach(recording.trials, i, trial)
		check_trial(workload, trial);
	return true;
}
