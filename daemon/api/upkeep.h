/* The routes that look after the store: backup, check and prune. */
#pragma once

#include "daemon/http/request.h"

int api_backup(struct request *request, struct error *err);
int api_check(struct request *request, struct error *err);
int api_prune(struct request *request, struct error *err);
