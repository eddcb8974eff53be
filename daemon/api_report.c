#include "daemon/api.h"

int api_report(struct request *request, struct error *err)
{
	return fail(err, ERR_NOT_FOUND, "%s is not served yet", request->route->path);
}
