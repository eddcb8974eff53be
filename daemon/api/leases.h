/* The routes under /v1/leases: a client measures the trials of its own job. */
#pragma once

#include "daemon/http/request.h"

int api_ask(struct request *request, struct error *err);
int api_tell(struct request *request, struct error *err);
