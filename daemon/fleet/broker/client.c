#include "daemon/fleet/broker/client.h"

#include <stdarg.h>
#include <stdio.h>

struct subject_text subject_format(const char *format, ...)
{
	struct subject_text subject;
	va_list args;

	va_start(args, format);
	vsnprintf(subject.string, sizeof(subject.string), format, args);
	va_end(args);
	return subject;
}

int bus_check(natsStatus status, const char *doing, struct error *err)
{
	natsStatus last;
	const char *detail, *after_location;

	if (status == NATS_OK)
		return 0;
	/* The client puts its own file and line first. */
	detail = nats_GetLastError(&last);
	after_location = detail && last == status ? strstr(detail, "): ") : NULL;
	return fail(err, ERR_FAILED, "cannot %s: %s", doing,
		    after_location ? after_location + 3 : natsStatus_GetText(status));
}
