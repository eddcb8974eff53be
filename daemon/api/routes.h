/*
 * The table of routes, above the modules that handle them. A new route is a handler, a row here,
 * and its description in docs/openapi.json.
 */
#pragma once

#include "daemon/http/request.h"

/* It ends with a zeroed row. */
extern const struct route api_routes[];
