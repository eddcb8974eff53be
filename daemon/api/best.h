/* The routes of queries. */
#pragma once

#include "daemon/http/request.h"

int api_get_best(struct request *request, struct error *err);
int api_post_best(struct request *request, struct error *err);
int api_explain(struct request *request, struct error *err);
