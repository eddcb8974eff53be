/* Reads the lines of logs and packages. A package may hold AutoTVM lines among its own. */
#pragma once

#include "store/records/record.h"
#include "task/autotvm.h"

#define PACKAGE_FORMAT 2

/* Zero it first. */
struct line_reader {
	struct record_reader records;
	struct pyjson json;
	struct tvm_workload workload;
};

void line_reader_free(struct line_reader *reader);
/* @line must already be parsed into reader->json. ERR_INPUT says what is wrong with it. */
int line_reader_read(struct line_reader *reader, const char *line, struct record *out,
		     struct error *err);

/* For an AutoTVM line that gave @record. *@time is when it was measured, in Unix time, or NaN. */
void tvm_line_to_trial(const struct py_node *root, const struct record *record,
		       struct stored_trial *out, double *time);
