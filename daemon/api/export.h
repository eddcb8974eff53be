/* The route that writes records out. */
#pragma once

#include "daemon/http/request.h"

int api_export(struct request *request, struct error *err);
