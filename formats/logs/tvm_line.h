/* One line of an AutoTVM log, in either version of its format. */
#pragma once

#include "store/records/record.h"
#include "task/autotvm.h"

/* @workload is room to work in, which can be used again. ERR_INPUT says what is wrong. */
int tvm_line_to_record(const struct py_node *root, struct record_reader *reader,
		       struct tvm_workload *workload, struct record *out, struct error *err);
/* For a line that gave @record. *@time is when it was measured, in Unix time, or NaN. */
void tvm_line_to_trial(const struct py_node *root, const struct record *record,
		       struct stored_trial *out, double *time);
