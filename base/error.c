#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static const struct error_info infos[] = {
	[-ERR_FAILED] = { "failed", 500, 1 },
	[-ERR_INPUT] = { "bad_input", 400, 2 },
	[-ERR_NO_ANSWER] = { "no_answer", 404, 3 },
	[-ERR_NOT_FOUND] = { "not_found", 404, 2 },
	[-ERR_FORBIDDEN] = { "forbidden", 403, 1 },
	[-ERR_METHOD] = { "bad_method", 405, 2 },
	[-ERR_TOO_LARGE] = { "too_large", 413, 2 },
	[-ERR_UNREACHABLE] = { "unavailable", 503, 1 },
	[-ERR_STOPPED] = { "stopped", 503, 1 },
	[-ERR_ZERO_DIVISION] = { "bad_input", 400, 2 },
	[-ERR_CANDIDATE] = { "bad_candidate", 500, 1 },
	[-ERR_BUSY] = { "busy", 429, 1 },
	[-ERR_NO_SPACE] = { "no_space", 507, 1 },
};

static void (*memory_handler)(void);

static void append(struct error *err, const char *tail)
{
	size_t used = strlen(err->message);

	snprintf(err->message + used, sizeof(err->message) - used, ": %.*s",
		 (int)(sizeof(err->message) - used), tail);
}

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
	va_list args;

	err->kind = kind;
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
}

void error_set_errno(struct error *err, enum error_kind kind, const char *format, ...)
{
	const int number = errno;
	char buffer[128];
	const char *cause = strerror_r(number, buffer, sizeof(buffer));
	va_list args;

	err->kind = kind == ERR_FAILED && errno_is_no_space(number) ? ERR_NO_SPACE : kind;
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	append(err, cause);
}

void error_prefix(struct error *err, const char *format, ...)
{
	struct error inner = *err;
	va_list args;

	/* Half at most, so that a long prefix cannot push the cause out. */
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message) / 2, format, args);
	va_end(args);
	append(err, inner.message);
}

const struct error_info *error_info(enum error_kind kind)
{
	return &infos[-kind];
}

enum error_kind error_kind_of_code(const char *code)
{
	for (int i = 1; i < (int)ARRAY_SIZE(infos); i++)
		if (streq(infos[i].code, code))
			return (enum error_kind)(-i);
	return ERR_FAILED;
}

void memory_ran_out(void)
{
	if (memory_handler)
		memory_handler();
}

void error_set_memory_handler(void (*handler)(void))
{
	memory_handler = handler;
}
