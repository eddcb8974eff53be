/* The routes that list and clear the queries which got no exact answer. */
#pragma once

#include "daemon/http/request.h"

int api_list_misses(struct request *request, struct error *err);
int api_clear_misses(struct request *request, struct error *err);
