#include "daemon/fleet/parts.h"

#include "daemon/fleet/member.h"
#include "daemon/jobs/control.h"
#include "daemon/jobs/submission.h"

/* The job can do without, so neither a full queue nor a lost broker is an error. */
int fleet_send_part(struct fleet *fleet, const struct job *whole, json_t *request, uint64_t *id,
		    struct error *err)
{
	autosubmission submission = { .engine = fleet->engine,
				      .caller.uid = whole->owner,
				      .request = request };

	if (submission_check(&submission, err) < 0 || !job_is_outbound(&submission.job))
		return 0;
	/* The task is for the whole job to store. */
	submission.task = NULL;
	if (submission_queue(&submission, err) < 0)
		return 0;
	*id = submission.job.id;
	return 1;
}

int fleet_withdraw_part(struct fleet *fleet, uint64_t id, struct error *err)
{
	autojob job = { 0 };

	return job_request_cancel(fleet->engine, id, &(struct caller){ .is_admin = true }, &job,
				  err);
}
