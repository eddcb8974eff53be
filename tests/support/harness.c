#include "tests/support/harness.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/process.h"

#define PATIENCE_SECONDS 60
#define MAX_CHILDREN 32

struct kept {
	void *pointer;
	void (*release)(void *pointer);
};

struct error test_error;

static struct {
	char dir[256];
	char **environment; /* as it was before */
	struct kept *kept;
	size_t kept_count, kept_capacity;
	pid_t children[MAX_CHILDREN];
} sandbox;

const char *__lsan_default_suppressions(void);

/* OpenCL drivers never free their compilers. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libpocl\nleak:libLLVM\nleak:libclang\nleak:liboclgrind\n";
}

void fail_test(const char *file, int line, const char *pattern, ...)
{
	va_list args;

	va_start(args, pattern);
	vfprintf(stderr, pattern, args);
	va_end(args);
	fputc('\n', stderr);
	_fail(file, line);
	abort();
}

void *keep_until_end(void *pointer, void (*release)(void *pointer))
{
	expect(pointer && array_reserve(&sandbox.kept, &sandbox.kept_capacity, sandbox.kept_count,
					sizeof(struct kept)),
	       "out of memory");
	sandbox.kept[sandbox.kept_count++] = (struct kept){ pointer, release };
	return pointer;
}

static char *format_list(const char *pattern, va_list args)
{
	char *string;

	expect(vasprintf(&string, pattern, args) >= 0, "out of memory");
	return keep_until_end(string, free);
}

#define FORMAT_ARGUMENTS(string, pattern)              \
	do {                                           \
		va_list args;                          \
		va_start(args, pattern);               \
		(string) = format_list(pattern, args); \
		va_end(args);                          \
	} while (0)

char *format(const char *pattern, ...)
{
	char *string;

	FORMAT_ARGUMENTS(string, pattern);
	return string;
}

/* A test program lies in the build's tests/, so a build or a bundle can be moved. */
const char *build_path(const char *relative)
{
	char *program = keep_until_end(realpath("/proc/self/exe", NULL), free);
	char *tests = NULL;

	for (char *next = program; (next = strstr(next, "/tests/")); next++)
		tests = next;
	expect(tests, "%s is in no folder called tests", program);
	return format("%.*s/%s", (int)(tests - program), program, relative);
}

const char *source_path(const char *relative)
{
	char *root = realpath(build_path("built-in-tasks/.."), NULL);

	expect(root, "%s is missing: run make", build_path("built-in-tasks"));
	return format("%s/%s", (char *)keep_until_end(root, free), relative);
}

const char *corpus_path(const char *relative)
{
	if (!env_value("AUTOTUNE_CORPUS")) {
		print_message("AUTOTUNE_CORPUS is not set\n");
		skip();
	}
	return format("%s/%s", env_value("AUTOTUNE_CORPUS"), relative);
}

void write_file(const char *path, const char *text)
{
	assert_ok(directory_create(keep_until_end(path_beside(path, "."), free), &test_error));
	assert_ok(file_write(path, text, strlen(text), &test_error));
}

const char *read_file(const char *path)
{
	autotext text = { 0 };

	assert_ok(file_read(path, SIZE_MAX, &text, &test_error));
	return format("%s", text_string(&text));
}

void wait_for_file(const char *path)
{
	for (double start = clock_now(); access(path, F_OK) < 0; clock_sleep(0.01))
		expect(clock_now() - start < PATIENCE_SECONDS, "%s never appeared", path);
}

void configure(const char *lines)
{
	write_file("test.conf", format("%s%s\n", read_file("test.conf"), lines));
}

/* The copy is the test's to change. */
static void borrow_environment(void)
{
	size_t count = 0;

	while (environ[count])
		count++;
	sandbox.environment = environ;
	environ = memcpy(keep_until_end(calloc(count + 1, sizeof(*environ)), free), environ,
			 count * sizeof(*environ));
}

/* TEST_FILTER, such as "a_job*", picks the cases to run. */
__attribute__((constructor)) static void choose_cases(void)
{
	cmocka_set_test_filter(env_value("TEST_FILTER"));
}

int sandbox_enter(STATE)
{
	const char *temporary = env_value("TMPDIR");

	snprintf(sandbox.dir, sizeof(sandbox.dir), "%s/autotuned test.XXXXXX",
		 temporary ? temporary : "/tmp");
	if (!mkdtemp(sandbox.dir) || chmod(sandbox.dir, 0755) < 0 || chdir(sandbox.dir) < 0)
		return -1;
	borrow_environment();
	setenv("PATH", format("%s:%s", build_path(""), getenv("PATH")), 1);
	setenv("HOME", sandbox.dir, 1);
	setenv("AUTOTUNE_STORE", "store", 1);
	setenv("AUTOTUNE_CONFIG", format("%s/test.conf", sandbox.dir), 1);
	/* On a busy machine, a slow answer must not turn into the default. */
	setenv("AUTOTUNE_TIMEOUT", "60s", 1);
	/* Engines and workers have no standard error to report on. */
	setenv("ASAN_OPTIONS",
	       format("log_path='%s/outbox/sanitizer':detect_stack_use_after_return=1",
		      sandbox.dir),
	       1);
	setenv("UBSAN_OPTIONS",
	       format("log_path='%s/outbox/sanitizer':print_stacktrace=1", sandbox.dir), 1);
	/* One OpenCL driver alone. PoCL's cache saves each test a few builds. */
	setenv("OCL_ICD_VENDORS", env_value("TEST_ICD") ? env_value("TEST_ICD") : POCL_ICD, 1);
	setenv("POCL_CACHE_DIR", build_path("tests/pocl-cache"), 1);
	unsetenv("AUTOTUNE_SOCKET");
	unsetenv("AUTOTUNE_CC");
	unsetenv("CC");
	unsetenv("XDG_CACHE_HOME");
	unsetenv("AUTOTUNE_FLUSH");
	unsetenv("XDG_DATA_HOME");
	unsetenv("AUTOTUNE_LOCK");
	/* No test may reach the real TopHub, or go through the machine's proxy. */
	setenv("TOPHUB_LOCATION", "NONE", 1);
	unsetenv("http_proxy");
	unsetenv("https_proxy");
	unsetenv("HTTPS_PROXY");
	unsetenv("all_proxy");
	unsetenv("ALL_PROXY");
	unsetenv("no_proxy");
	unsetenv("NO_PROXY");
	write_file("test.conf",
		   format("[confine]\nwritable = %s/outbox\n[measure]\nlock_dir = %s\n",
			  sandbox.dir, sandbox.dir));
	return mkdir("outbox", 0777) < 0 ? -1 : chmod("outbox", 0777);
}

int sandbox_leave(STATE)
{
	struct ran reports;
	int result = 0;

	for (size_t i = 0; i < MAX_CHILDREN; i++)
		if (sandbox.children[i] > 0 && kill(sandbox.children[i], SIGCONT) == 0)
			finish(sandbox.children[i], SIGTERM);
	if (chdir(sandbox.dir) < 0)
		return -1;
	/* That is all that the leak checker says of a helper that is killed as it ends. */
	reports = run("grep -hv 'Unable to get registers' outbox/sanitizer.*");
	if (*reports.out) {
		fputs(reports.out, stderr);
		result = -1;
	}
	environ = sandbox.environment;
	for (; sandbox.kept_count > 0; sandbox.kept_count--)
		sandbox.kept[sandbox.kept_count - 1].release(
			sandbox.kept[sandbox.kept_count - 1].pointer);
	directory_remove(sandbox.dir);
	return result;
}

static void release_json(void *json)
{
	json_decref(json);
}

json_t *keep_json(json_t *json)
{
	return keep_until_end(json, release_json);
}

static pid_t spawn_shell(const char *command, int out, int errors)
{
	pid_t pid;

	assert_ok(process_spawn(&(struct spawn){ (const char *[]){ "/bin/sh", "-c", command, NULL },
						 { -1, out, errors },
						 3,
						 false },
				&pid, &test_error));
	return pid;
}

struct ran run(const char *pattern, ...)
{
	const char *out_path = format("%s/.out", sandbox.dir),
		   *err_path = format("%s/.err", sandbox.dir);
	autoclose int out = open(out_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	autoclose int errors = open(err_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	const char *command;
	struct ran ran;
	int status;

	FORMAT_ARGUMENTS(command, pattern);
	status = process_wait(spawn_shell(command, out, errors));
	ran.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	ran.out = read_file(out_path);
	ran.err = read_file(err_path);
	ran.json = json_loads(ran.out, 0, NULL);
	if (ran.json)
		keep_json(ran.json);
	return ran;
}

struct ran check_ran(struct ran ran, int status, const char *file, int line)
{
	if (ran.status != status)
		fail_test(file, line, "status %d, not %d\n%s%s", ran.status, status, ran.out,
			  ran.err);
	return ran;
}

pid_t start(const char *pattern, ...)
{
	const char *command;
	size_t slot = 0;

	FORMAT_ARGUMENTS(command, pattern);
	while (sandbox.children[slot] > 0)
		expect(++slot < MAX_CHILDREN, "too many children");
	sandbox.children[slot] =
		spawn_shell(format("exec %s", command), STDOUT_FILENO, STDERR_FILENO);
	return sandbox.children[slot];
}

int finish(pid_t pid, int signal)
{
	for (size_t i = 0; i < MAX_CHILDREN; i++)
		if (sandbox.children[i] == pid)
			sandbox.children[i] = 0;
	if (signal)
		kill(pid, signal);
	return process_wait(pid);
}

pid_t start_daemon(const char *options)
{
	pid_t pid = start("autotuned --store store --socket socket %s 2>>daemon.log", options);

	setenv("AUTOTUNE_SOCKET", "socket", 1);
	for (double start = clock_now(); http("GET", "/v1/health", NULL).status != 200;
	     clock_sleep(0.01))
		expect(clock_now() - start < PATIENCE_SECONDS, "the daemon did not start: %s",
		       read_file("daemon.log"));
	return pid;
}

struct ran http(const char *method, const char *path, const char *body)
{
	struct ran ran;

	write_file(".body", body ? quotes(body) : "");
	ran = run("curl -q -s -g --noproxy '*' --unix-socket socket -w '%%{stderr}%%{http_code}' "
		  "-X %s %s 'http://localhost%s'",
		  method, body ? "--data-binary @.body" : "", path);
	ran.status = (int)strtol(ran.err, NULL, 10);
	return ran;
}

const char *quotes(const char *json)
{
	char *copy = format("%s", json);

	for (char *c = copy; *c; c++)
		*c = (char)(*c == '\'' ? '"' : *c == '`' ? '\'' : *c);
	return copy;
}

json_t *parse(const char *json)
{
	json_t *parsed;

	json = quotes(json);
	expect(json_parse(json, strlen(json), &parsed, &test_error) == 0, "%s: %s", json,
	       test_error.message);
	return keep_json(parsed);
}

const char *dump(const json_t *json)
{
	return json ? keep_until_end(json_dumps(json, JSON_ENCODE_ANY), free) : "nothing";
}

json_t *at(const json_t *json, const char *path)
{
	char *rest = format("%s", path);
	json_t *found = (json_t *)json;
	const char *step;

	while (found && (step = strsep(&rest, ".")))
		found = json_is_array(found) ? json_array_get(found, strtoul(step, NULL, 10))
					     : json_object_get(found, step);
	expect(found, "no %s in %s", path, dump(json));
	return found;
}

const char *string_at(const json_t *json, const char *path)
{
	expect(json_is_string(at(json, path)), "%s is no string in %s", path, dump(json));
	return json_string_value(at(json, path));
}

int64_t integer_at(const json_t *json, const char *path)
{
	expect(json_is_integer(at(json, path)), "%s is no integer in %s", path, dump(json));
	return json_integer_value(at(json, path));
}

double number_at(const json_t *json, const char *path)
{
	expect(json_is_number(at(json, path)), "%s is no number in %s", path, dump(json));
	return json_number_value(at(json, path));
}
