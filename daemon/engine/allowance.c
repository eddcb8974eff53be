#include "daemon/engine/allowance.h"

#include <inttypes.h>

int allowance_check(struct allowance allowance, uint64_t held, uint64_t total, const char *unit,
		    struct error *err)
{
	bool is_own = held >= allowance.each;

	if (!is_own && total < allowance.all)
		return 0;
	return fail(err, ERR_BUSY, "the daemon's limit of %" PRIu64 " %s %s is reached; try later",
		    is_own ? allowance.each : allowance.all, unit,
		    is_own ? "for one user" : "in all");
}
