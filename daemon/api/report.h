/* The route that analyses trials. */
#pragma once

#include "daemon/http/request.h"

int api_report(struct request *request, struct error *err);
