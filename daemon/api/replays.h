/* POST /v1/replays: from an uploaded recording to a job that replays it. */
#pragma once

#include "daemon/http/request.h"

int api_replay(struct request *request, struct error *err);
