/*
 * Each test runs in a new directory, with the built programs on PATH and a store of its own. What
 * these helpers return lives until the test ends. Workers may write to its "outbox".
 *
 * In JSON given to them, ' stands for " and ` for ', to keep the C strings readable.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "task/workload/workload.h"

/* cmocka has a fail() of its own, which we do not use. */
#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#pragma pop_macro("fail")

#define POCL_ICD "/etc/OpenCL/vendors/pocl.icd"

int sandbox_enter(void **state);
int sandbox_leave(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, sandbox_enter, sandbox_leave)
#define STATE void **unused_state __attribute__((unused))

/* cmocka's own assertions do not tell an analyser that they never return. */
_Noreturn void fail_test(const char *file, int line, const char *pattern, ...) PRINTF_LIKE(3, 4);
#define expect(condition, ...) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, __VA_ARGS__))
#define assert_contains(text, part) expect(strstr(text, part), "'%s' is not in: %s", part, text)
#define assert_lacks(text, part) expect(!strstr(text, part), "'%s' is in: %s", part, text)
/* For calls that report to test_error. */
#define assert_ok(call) expect((call) >= 0, "%s: %s", #call, test_error.message)
extern struct error test_error;

/* Has @release(@pointer) called when the test ends, last kept first. */
void *keep_until_end(void *pointer, void (*release)(void *pointer));
json_t *keep_json(json_t *json);
char *format(const char *pattern, ...) PRINTF_LIKE(1, 2);

const char *source_path(const char *relative);
const char *build_path(const char *relative);
/* Skips the test unless AUTOTUNE_CORPUS is set. */
const char *corpus_path(const char *relative);
void write_file(const char *path, const char *text);
const char *read_file(const char *path);
void wait_for_file(const char *path);
/* Adds lines to the config file that this test's engines read. */
void configure(const char *lines);

const char *quotes(const char *json);
json_t *parse(const char *json);
/* By a path such as "trials.0.status". The test fails if there is nothing there. */
json_t *at(const json_t *json, const char *path);
const char *string_at(const json_t *json, const char *path);
int64_t integer_at(const json_t *json, const char *path);
double number_at(const json_t *json, const char *path);
const char *dump(const json_t *json);
#define assert_json(json, expected) \
	expect(json_equal(json, at(parse(format("[%s]", expected)), "0")), "got %s", dump(json))

struct ran {
	int status;
	const char *out, *err;
	json_t *json; /* NULL unless that is what it printed */
};

/* Runs a shell command. */
struct ran run(const char *pattern, ...) PRINTF_LIKE(1, 2);
struct ran check_ran(struct ran ran, int status, const char *file, int line);
#define run_expecting(status, ...) check_ran(run(__VA_ARGS__), status, __FILE__, __LINE__)
#define run_ok(...) run_expecting(0, __VA_ARGS__)

/* Runs a command in the background. It is killed when the test ends. */
pid_t start(const char *pattern, ...) PRINTF_LIKE(1, 2);
/* Sends @signal unless it is 0, and returns the wait status. */
int finish(pid_t pid, int signal);
/* Starts autotuned on the test's store, waits until it answers, and points autotune at it. */
pid_t start_daemon(const char *options);
/* Asks that daemon with curl. The status is HTTP's. */
struct ran http(const char *method, const char *path, const char *body);

/* Tasks in memory. @fields may replace those of a CPU task "t" with no arguments. */
json_t *definition_of(const char *fields);
struct task *task_of(const char *fields);
struct workload *workload_of(const struct task *task, const char *pairs, const char *target_text);
/* Writes NAME.json and NAME.c. The entry is "kernel". */
void write_task(const char *name, const char *fields, const char *source);
/* Such as "ok compile ok". */
const char *statuses_of(const json_t *job);
