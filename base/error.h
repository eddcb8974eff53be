/*
 * The one way to report errors: a function returns a negative error_kind and leaves a sentence for
 * the user in a struct error. Callers add where it happened on the way up.
 */
#pragma once

#include "base/util.h"

enum error_kind {
	ERR_FAILED = -1, /* the host's fault or ours, not the user's */
	ERR_INPUT = -2,
	ERR_NO_ANSWER = -3,
	ERR_NOT_FOUND = -4,
	ERR_FORBIDDEN = -5,
	ERR_METHOD = -6,
	ERR_TOO_LARGE = -7,
	ERR_UNREACHABLE = -8,
	ERR_STOPPED = -9, /* cancelled, or out of time */
	ERR_ZERO_DIVISION = -10,
	ERR_CANDIDATE = -11, /* the kernel's fault: one failed trial */
	ERR_BUSY = -12,	     /* a limit is reached for now; the same request may work later */
	ERR_NO_SPACE = -13,
};

struct error {
	enum error_kind kind;
	char message[4096];
};

/* How a kind of error appears in JSON, over HTTP and to a shell. */
struct error_info {
	const char *code;
	unsigned http_status;
	int exit_status;
};

void error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Appends the text of errno. ERR_FAILED becomes ERR_NO_SPACE if that is what errno says. */
void error_set_errno(struct error *err, enum error_kind kind, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Puts where it happened, and a colon, before the message. */
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

const struct error_info *error_info(enum error_kind kind);
enum error_kind error_kind_of_code(const char *code);

/* For code that libautotune shares. Calls the handler, which only our programs set, to exit. */
void memory_ran_out(void);
void error_set_memory_handler(void (*handler)(void));

/* A full disk, a quota, or the limit on a file's size. */
static inline bool errno_is_no_space(int number)
{
	return number == ENOSPC || number == EDQUOT || number == EFBIG;
}

/* Macros, so that compilers and analysers can see that the result is negative. */
#define fail(err, kind, ...) (error_set(err, kind, __VA_ARGS__), (int)(kind))
#define fail_input(err, ...) fail(err, ERR_INPUT, __VA_ARGS__)
#define fail_memory(err) fail(err, ERR_FAILED, "out of memory")
#define fail_errno_as(err, kind, ...) (error_set_errno(err, kind, __VA_ARGS__), failure(err))
#define fail_errno(err, ...) fail_errno_as(err, ERR_FAILED, __VA_ARGS__)
#define fail_at(err, ...) (error_prefix(err, __VA_ARGS__), failure(err))

/* The error that a callee has set, for passing it up unchanged. */
static inline int failure(const struct error *err)
{
	int kind = err->kind;

	return kind < 0 ? kind : ERR_FAILED;
}
