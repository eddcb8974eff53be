/* A new route is a handler in handlers.h, a row here, and a description in docs/openapi.json. */
#pragma once

#include "daemon/http/request.h"

/* It ends with a zeroed row. */
extern const struct route api_routes[];
