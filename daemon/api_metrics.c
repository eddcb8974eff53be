/* The daemon's figures, in Prometheus's text format. */
#include "daemon/api.h"

int api_metrics(struct request *request, struct error *err)
{
	text_add(&request->reply, "autotuned_build_info{version=\"" PACKAGE_VERSION "\"} 1");
	return text_check(&request->reply, err);
}
