/* Lock files, and the answers that are taken from them. */
#include "lib/lock/locked.h"
#include "tests/fuzz/fuzz.h"

static void check_macro_values(json_t *config)
{
	const char *name;
	json_t *value;

	json_object_foreach(config, name, value) {
		must(is_identifier(name));
		must(!json_is_string(value) || fits_macro(json_string_value(value)));
	}
}

static void ask_lock(const struct lockfile *lock, const struct query_request *request)
{
	autoreply reply = { 0 };
	int status = locked_answer(lock, request, false, &reply, &fuzz_error);
	json_t *config = reply.best.config;

	if (!accepted(status) || status == 0)
		return;
	must(json_is_object(config));
	if (request->words.task_name)
		check_macro_values(config);
}

bool fuzz_lock(const struct text *input)
{
	autolockfile lock = { 0 };
	autolockfile again = { 0 };

	put_file(DEFAULT_LOCK_FILE, input);
	if (!accepted(lockfile_read(&lock, DEFAULT_LOCK_FILE, &fuzz_error)))
		return false;
	ask_lock(&lock,
		 &(struct query_request){ .words.task_name = "kept", .words.target_text = "llvm" });
	ask_lock(&lock, &(struct query_request){ .words.task_name = "kept",
						 .words.target_text = "llvm",
						 .filter = { true, 0, true } });
	ask_lock(&lock,
		 &(struct query_request){ .workload = "[\"op\", 1]", .words.target_text = "cuda" });
	must(accepted(lockfile_write(&lock, &fuzz_error)));
	must(accepted(lockfile_read(&again, DEFAULT_LOCK_FILE, &fuzz_error)));
	must(json_equal(lock.lines, again.lines));
	return true;
}
