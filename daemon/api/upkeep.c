/* The routes that look after the store: check and prune. */
#include "daemon/api/handlers.h"
#include "store/bulk/prune.h"
#include "store/check/check.h"

#define DEFAULT_AGE "90d"
#define DEFAULT_KEEP 20

int api_check(struct request *request, struct error *err)
{
	const struct cancel_token cancel = request_cancel_token(request);
	autofindings findings = { 0 };

	if (check_store(request->engine->store, &cancel, &findings, err) < 0)
		return failure(err);
	return request_reply(request, findings_to_json(&findings), err);
}

static int read_pruning(const struct request *request, struct pruning *out, struct error *err)
{
	const char *age = request_parameter(request, "older_than"),
		   *keep = request_parameter(request, "keep");
	int64_t count = DEFAULT_KEEP;
	double seconds = 0;

	if (!(age && streq(age, "0")) && duration_parse(age ? age : DEFAULT_AGE, &seconds, err) < 0)
		return fail_at(err, "the age");
	if (keep && (!parse_integer(keep, &count) || count < 1))
		return fail_input(err, "keep must be a whole number above zero, not '%s'", keep);
	out->until = seconds > 0 ? (double)time(NULL) - seconds : INFINITY;
	out->keep = (uint64_t)count;
	return request_flag(request, "dry_run", &out->is_dry_run, err);
}

int api_prune(struct request *request, struct error *err)
{
	const struct cancel_token cancel = request_cancel_token(request);
	struct pruning pruning = { .cancel = &cancel };
	struct pruned pruned;

	if (read_pruning(request, &pruning, err) < 0 ||
	    prune(request->engine->store, &pruning, &pruned, err) < 0)
		return failure(err);
	return request_reply(request,
			     json_pack("{s:b, s:I, s:I, s:I, s:I, s:I}", "dry_run",
				       pruning.is_dry_run, "jobs", (json_int_t)pruned.jobs,
				       "trials", (json_int_t)pruned.trials, "playoffs",
				       (json_int_t)pruned.playoffs, "logs", (json_int_t)pruned.logs,
				       "bytes", (json_int_t)pruned.bytes),
			     err);
}
