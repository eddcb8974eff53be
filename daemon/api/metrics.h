/* The route for monitoring: what has been counted, and how things stand now. */
#pragma once

#include "daemon/http/request.h"

int api_metrics(struct request *request, struct error *err);
