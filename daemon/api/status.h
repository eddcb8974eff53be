/* The routes that say whether the daemon is well, and which devices it has. */
#pragma once

#include "daemon/http/request.h"

int api_get_health(struct request *request, struct error *err);
int api_get_devices(struct request *request, struct error *err);
