/* The route that analyses trials. */
#include "daemon/api.h"
#include "daemon/report.h"

int api_report(struct request *request, struct error *err)
{
	const char *target_text = request_parameter(request, "target");
	const struct patience patience = request_patience(request);
	autotarget *target = NULL;
	json_t *report;

	if (request_take_turn(request, TOLL_ANALYSIS, err) < 0 ||
	    (target_text && target_parse(target_text, &target, err) < 0) ||
	    report_make(request->engine,
			&(struct selection){ request_parameter(request, "task"),
					     request_parameter(request, "shape"), target,
					     caller_as_viewer(&request->caller) },
			&patience, &report, err) < 0)
		return failure(err);
	return request_reply(request, report, err);
}
