/* The route that checks whether this engine could run jobs, and says what to do if not. */
#pragma once

#include "daemon/http/request.h"

int api_doctor(struct request *request, struct error *err);
