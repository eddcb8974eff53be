#include "tests/support/staleness.h"

const char *readable_dir(void)
{
	const char *here = keep_until_end(realpath(".", NULL), free);

	configure(format("[confine]\nreadable = %s\n", here));
	return here;
}

void write_value_task(const char *options, const char *head, const char *value)
{
	write_task("t",
		   format("'shape': {'n': 1}, 'params': {'P': [1, 2]}, 'default': {'P': 1},"
			  "'options': [%s],"
			  "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
			  options),
		   format("%s\nvoid kernel(int *y) { *y = %s; }\n", head, value));
}

int64_t count_new_trials(const char *prefix)
{
	return integer_at(run_ok("%s autotune tune t.json --budget 5m --json", prefix).json,
			  "tried");
}

void check_stale(const char *prefix, const char *stale, const char *file, int line)
{
	struct ran ran = check_ran(run("%s autotune get t.json --json", prefix), 0, file, line);

	if (streq(string_at(ran.json, "match"), "default") ||
	    !json_equal(at(ran.json, "stale"), parse(stale)))
		fail_test(file, line, "expected %s to be stale in: %s", stale, ran.out);
	check_ran(run("%s autotune get t.json --require exact", prefix), streq(stale, "[]") ? 0 : 3,
		  file, line);
}
