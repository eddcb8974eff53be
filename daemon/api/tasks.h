/* The routes that show the built-in and the stored tasks. */
#pragma once

#include "daemon/http/request.h"

int api_list_tasks(struct request *request, struct error *err);
int api_get_task(struct request *request, struct error *err);
