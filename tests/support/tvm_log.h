/* Made-up AutoTVM logs. A record's config has one knob, "id", by which tests know it. */
#pragma once

#include "tests/support/harness.h"

/* A line for the workload ["op", @size]. @costs goes between brackets. */
static inline const char *tvm_line(const char *target, int size, int id, const char *costs)
{
	return quotes(format(
		"{'input': ['%s', 'op', [%d], {}], 'config': {'index': 0, 'code_hash': null, "
		"'entity': [['id', 'ot', %d]]},"
		" 'result': [[%s], 0, 1.5, 1600000000.5], 'version': 0.2, 'tvm_version': '0.7'}\n",
		target, size, id, costs));
}

/* The answer for that workload, or NULL if the exit status says that there is none. */
static inline json_t *tvm_answer(const char *target, int size)
{
	struct ran ran =
		run("autotune get --workload '[\"op\", %d]' --target '%s' --json", size, target);

	expect(ran.status == (ran.json ? 0 : 3), "status %d: %s", ran.status, ran.err);
	return ran.json;
}

/* Its "id", or 0. */
static inline int64_t tvm_id(const char *target, int size)
{
	json_t *answer = tvm_answer(target, size);

	return answer ? integer_at(answer, "config.entity.0.2") : 0;
}
