/* A task's own init and verify, and launches with their own arguments. On every back end. */
#include "tests/support/dialect.h"

#define N "{'name': 'n', 'type': 'int32', 'value': 'n'}"
#define BUFFER(name, type, size, access) \
	"{'name': '" name "', 'type': '" type "', 'size': '" size "', 'access': '" access "'}"
#define X BUFFER("x", "float32", "n", "read")
#define Y BUFFER("y", "float32", "n", "write")
#define INIT "'init': {'source': 'init.c', 'entry': 'init'}, "
#define VERIFY "'verify': {'source': 'verify.c', 'entry': 'verify'}, "
#define HEADERS "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"

static struct ran tune_all(int status, const char *options)
{
	return run_expecting(status,
			     "autotune tune t.json --strategy exhaustive --cache warm --json %s",
			     options);
}

static const char *reason_of(const json_t *job, int trial)
{
	return string_at(job, format("trials.%d.reason", trial));
}

/* P=1 searches too far to the left. Only sorted keys, which differ in each process, tell. */
static void write_search(const char *init)
{
	write_file("init.c",
		   format(HEADERS "void init(int n, int *keys, int *found) { %s }", init));
	write_portable_task(
		"t",
		INIT "'shape': {'n': 300}, 'sizes': ['n'], 'params': {'P': [0, 1]}, "
		     "'default': {'P': 0}, 'args': [" N ", {'name': 'keys', 'type': 'int32', "
		     "'size': 'n', 'access': 'read', 'fill': 'i'}," BUFFER("found", "int32", "n",
									   "write") "]",
		"KERNEL void candidate(int n, GLOBAL const int *keys, GLOBAL int *found)\n"
		"{ for (int i = 0; i < n; i++) { int low = 0, high = n;\n"
		"  while (low < high) { int at = (low + high) / 2;\n"
		"    if (keys[at] + P < 2 * i) low = at + 1; else high = at; }\n"
		"  found[i] = low; } }",
		"void reference(int n, const int *keys, int *found)\n"
		"{ for (int i = 0; i < n; i++) { found[i] = 0;\n"
		"  for (int j = 0; j < n; j++) found[i] += keys[j] < 2 * i;\n"
		"  if (keys[n - 1] < n) found[i] = -7; } }");
}

static void the_reference_and_all_configs_get_what_one_run_of_init_made(STATE)
{
	write_search("srand(getpid()); for (int i = 0; i < n; i++) keys[i] += i + 1 + rand() % 2;");
	assert_string_equal(statuses_of(tune_all(0, "").json), "ok wrong");
	assert_string_equal(string_at(run_ok("autotune get t.json n=411 --json").json, "match"),
			    "model");
}

static void a_faulty_init_stops_the_job_and_is_named(STATE)
{
	write_search("keys[0] = undeclared;");
	assert_contains(tune_all(2, "").err, "init does not compile");
	write_search("fputs(\"no keys\", stderr); exit(3);");
	assert_contains(tune_all(2, "").err, "init (init) exited with status 3: no keys");
	write_search("keys[n] = 1;");
	assert_contains(tune_all(2, "").err, "init (init) overran keys");
}

/* Sums x in PARTS parts. FAULT 1 writes none, 2 leaves the last one out, and 3 gives NaN. */
static void write_partial_sums(const char *access, const char *faults)
{
	/* The usual way to compare, which lets NaN pass. */
	write_file("verify.c",
		   HEADERS "int verify(int n, const float *x, const float *sums)\n"
			   "{ double want = 0, got = 0;\n"
			   "  for (int i = 0; i < n; i++) want += x[i];\n"
			   "  for (int i = 0; i < PARTS; i++) got += sums[i];\n"
			   "  if (fabs(got - want) > 1e-2) return puts(\"the sum is off\"), 5;\n"
			   "  return 0; }");
	write_portable_task(
		"t",
		format(VERIFY "'shape': {'n': 1000}, 'sizes': ['n'], "
			      "'params': {'FAULT': %s, 'PARTS': [1, 7]}, "
			      "'constraints': ['FAULT == 0 or PARTS == 7'], "
			      "'default': {'FAULT': 0, 'PARTS': 1}, 'args': [" N "," X
			      ", {'name': 'sums', 'type': 'float32', 'size': 'PARTS', %s}]",
		       faults, access),
		"KERNEL void candidate(int n, GLOBAL const float *x, GLOBAL float *sums)\n"
		"{ for (int p = 0; p < (FAULT == 1 ? 0 : PARTS - (FAULT == 2)); p++) {\n"
		"  float sum = 0; for (int i = p; i < n; i += PARTS) sum += x[i];\n"
		"  sums[p] = FAULT == 3 ? (sum - sum) / (sum - sum) : sum; } }",
		NULL);
}

static void verify_judges_outputs_whose_size_depends_on_the_config(STATE)
{
	json_t *job;

	write_partial_sums("'access': 'write'", "[0, 1, 2, 3]");
	job = tune_all(0, "--reproducible").json;
	assert_string_equal(statuses_of(job), "ok ok wrong wrong wrong");
	assert_contains(reason_of(job, 4), "NaN in sums");
	assert_string_equal(string_at(run_ok("autotune get t.json n=1201 --json").json, "match"),
			    "model");

	write_partial_sums("'access': 'readwrite', 'fill': [0]", "[0, 2]");
	job = tune_all(0, "").json;
	assert_string_equal(statuses_of(job), "ok ok wrong");
	assert_contains(reason_of(job, 2), "verify (verify) returned 5: the sum is off");
}

static void write_doubling(const char *verify)
{
	write_file(
		"verify.c",
		format(HEADERS "int verify(int n, const float *x, const float *y) { %s }", verify));
	write_portable_task("t",
			    VERIFY "'shape': {'n': 64}, 'params': {'P': [0, 1]}, "
				   "'default': {'P': 0}, 'args': [" N "," X "," Y "]",
			    "KERNEL void candidate(int n, GLOBAL const float *x, GLOBAL float *y)\n"
			    "{ for (int i = 0; i < n; i++) y[i] = 2 * x[i]; }",
			    NULL);
}

#define REJECT_IF(range, condition) \
	"for (int i = " range "; i++) if (" condition ") return 1; return 0;"

static void a_verify_that_accepts_garbage_is_refused_by_name(STATE)
{
	static const char *const cases[][2] = {
		{ "return 0;", "random numbers in y" },
		{ REJECT_IF("0; i < n", "!(fabs(y[i]) < 3)"), "random numbers in y" },
		{ REJECT_IF("0; i < n", "y[i] && y[i] != 2 * x[i]"), "all zeros in y" },
		{ REJECT_IF("0; i < n / 2", "y[i] != 2 * x[i]"),
		  "anything in the second half of y" },
		{ "return y[n - 1] != 2 * x[n - 1];", "anything in the first half of y" },
		{ REJECT_IF("0; i < n * !P", "y[i] != 2 * x[i]"), "that nothing is written to y" },
	};

	/* The rules are the host's, so one case is enough where each takes a second. */
	for (size_t i = 0; i < (streq(current_backend(), "cpu") ? ARRAY_SIZE(cases) : 1); i++) {
		write_doubling(cases[i][0]);
		assert_contains(tune_all(2, "").err,
				format("verify (verify) accepts %s", cases[i][1]));
	}
}

/* It follows indices, so garbage makes it crash. It also overwrites what it is given. */
static void a_verify_may_die_of_garbage_and_scribble_on_its_arguments(STATE)
{
	json_t *job;

	write_file("verify.c", "int verify(int n, float *x, int *order)\n"
			       "{ for (int i = 0; i < n; i++) {\n"
			       "  if (x[order[i] * 4096L - 4095L * (n - 1 - i)] == 9 || order[i] "
			       "!= n - 1 - i) return 1;\n"
			       "  x[order[i]] = 9; } return 0; }");
	write_portable_task(
		"t",
		VERIFY "'shape': {'n': 64}, 'params': {'P': [0, 1, 2]}, "
		       "'default': {'P': 0}, 'args': [" N "," X
		       "," BUFFER("order", "int32", "n", "write") "]",
		"KERNEL void candidate(int n, GLOBAL const float *x, GLOBAL int *order)\n"
		"{ for (int i = 0; i < n; i++) order[i] = n - 1 - i + (P == 1); }",
		NULL);
	job = tune_all(0, "").json;
	assert_string_equal(statuses_of(job), "ok wrong ok");
	assert_contains(reason_of(job, 1), "verify (verify) ");
}

/* The largest of the first 992 numbers is nearly always the largest of all. */
static void verify_sees_a_reduction_that_drops_its_last_terms(STATE)
{
	write_file("verify.c", "int verify(int n, const float *x, const float *y)\n"
			       "{ float most = x[0]; for (int i = 0; i < n; i++) if (x[i] > most) "
			       "most = x[i];\n  return *y != most; }");
	write_portable_task(
		"t",
		VERIFY "'shape': {'n': 993}, 'params': {'P': [1, 8]}, "
		       "'default': {'P': 1}, 'args': [" N "," X
		       "," BUFFER("y", "float32", "1", "write") "]",
		"KERNEL void candidate(int n, GLOBAL const float *x, GLOBAL float *y)\n"
		"{ *y = x[0]; for (int i = 0; i < n / P * P; i++) if (x[i] > *y) *y = x[i]; }",
		NULL);
	assert_string_equal(statuses_of(tune_all(0, "").json), "ok wrong");
}

static void write_two_launches(const char *first, const char *second)
{
	write_portable_task(
		"t",
		format("'shape': {'n': 100}, 'params': {'P': [2, 5, 7]}, 'default': {'P': 2}, "
		       "'before': [{'entry': 'first', %s'args': [%s]}], 'entry_args': [%s], "
		       "'args': [" N "," X
		       "," BUFFER("parts", "float32", "P", "scratch") "," BUFFER("y", "float32",
										 "1", "write") "]",
		       streq(current_backend(), "cpu") ? "" : "'global': [1], ", first, second),
		"KERNEL void first(GLOBAL float *parts, int n, GLOBAL const float *x)\n"
		"{ for (int p = 0; p < P; p++) { parts[p] = 0;\n"
		"  for (int i = 0; i < n / P; i++) parts[p] += x[p * (n / P) + i]; } }\n"
		"KERNEL void candidate(GLOBAL float *y, GLOBAL const float *parts)\n"
		"{ *y = 0; for (int p = 0; p < P; p++) *y += parts[p]; }",
		"void reference(int n, const float *x, float *parts, float *y)\n"
		"{ *y = 0; for (int i = 0; i < n; i++) *y += x[i]; }");
}

static void each_launch_takes_the_arguments_that_it_names(STATE)
{
	write_two_launches("'parts', 'n', 'x'", "'y', 'parts'");
	assert_string_equal(statuses_of(tune_all(0, "").json), "ok ok wrong");
	run_ok("sed -i 's/\"entry_args\": *\\[\"y\"/\"entry_args\": [\"z\"/' t.json");
	assert_contains(tune_all(2, "").err, "entry_args: the task has no argument 'z'");
	run_ok("sed -i 's/\\[\"parts\"/[3/' t.json");
	assert_contains(tune_all(2, "").err, "before[0]: args: it must list the names");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_reference_and_all_configs_get_what_one_run_of_init_made),
		TEST(a_faulty_init_stops_the_job_and_is_named),
		TEST(verify_judges_outputs_whose_size_depends_on_the_config),
		TEST(a_verify_that_accepts_garbage_is_refused_by_name),
		TEST(a_verify_may_die_of_garbage_and_scribble_on_its_arguments),
		TEST(verify_sees_a_reduction_that_drops_its_last_terms),
		TEST(each_launch_takes_the_arguments_that_it_names),
	};

	return run_on_every_backend(tests, ARRAY_SIZE(tests));
}
