#include "daemon/api/report.h"

#include "report/analysis/report.h"

int api_report(struct request *request, struct error *err)
{
	const char *target_text = request_parameter(request, "target");
	const struct cancel_token cancel = request_cancel_token(request);
	autotarget *target = NULL;
	json_t *report;

	if (request_take_turn(request, QUOTA_ANALYSIS, err) < 0 ||
	    (target_text && target_parse(target_text, &target, err) < 0) ||
	    report_make(request->engine,
			&(struct selection){ request_parameter(request, "task"),
					     request_parameter(request, "shape"), target,
					     caller_as_viewer(&request->caller) },
			&cancel, &report, err) < 0)
		return failure(err);
	return request_reply(request, report, err);
}
