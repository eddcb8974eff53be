#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

static bool stderr_is_journald(void)
{
	const char *stream = env_value("JOURNAL_STREAM");
	struct stat status;
	char identity[64];

	if (!stream || fstat(STDERR_FILENO, &status) < 0)
		return false;
	snprintf(identity, sizeof(identity), "%ju:%ju", (uintmax_t)status.st_dev,
		 (uintmax_t)status.st_ino);
	return streq(stream, identity);
}

/* journald reads a level from every line, which a message must not get to choose. */
static void log_to_journald(int level, char *message)
{
	const char *line;

	flockfile(stderr);
	while ((line = strsep(&message, "\n")))
		fprintf(stderr, "<%d>%s\n", level, line);
	funlockfile(stderr);
}

void log_line(int level, const char *format, ...)
{
	char message[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	make_printable(message);

	if (stderr_is_journald())
		log_to_journald(level, message);
	else
		fprintf(stderr, "%s: %s%s\n", program_invocation_short_name,
			level == LOG_WARNING ? "warning: " : "", message);
}
