#include "base/cancel.h"

#include "base/clock.h"

int cancel_check(const struct cancel_token *cancel, struct error *err)
{
	if (cancel->stop && *cancel->stop >= (int)cancel->yields_to)
		return fail(err, ERR_STOPPED, "the job was stopped");
	if (clock_now() >= cancel->deadline)
		return fail(err, ERR_STOPPED, "the time ran out");
	return 0;
}
