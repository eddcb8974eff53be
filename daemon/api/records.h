/* The routes that bring records in: import and packages. */
#pragma once

#include "daemon/http/request.h"
#include "formats/recordings/recording.h"

int api_import(struct request *request, struct error *err);
int api_list_packages(struct request *request, struct error *err);
int api_install_package(struct request *request, struct error *err);
int api_remove_package(struct request *request, struct error *err);

/* What the URL says of an uploaded recording. */
struct recording_hints api_read_hints(const struct request *request);
