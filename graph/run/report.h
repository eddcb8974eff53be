/* What a run tells its user: lines as it goes, or with --json one object at the end. */
#pragma once

#include "graph/onnx/onnx.h"
#include "graph/passes/passes.h"
#include "graph/run/run.h"

/* Takes @value over. */
void report_put(struct run *run, const char *key, json_t *value);
void report_line(struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);

/* Those that can fail also print the lines so far. */
int report_load(struct run *run, const struct model_summary *summary,
		const struct pass_result *results, double seconds, struct error *err);
/* What the model needs and we lack, if anything. That is a warning if the command @goes_on. */
void report_missing(struct run *run, const struct graph *graph, bool goes_on);
void report_workloads(struct run *run);
int report_matches(struct run *run, struct error *err);
int report_preparation(struct run *run, double seconds, struct error *err);
