/* The old names of what cli/long_call.h and cli/url.h declare. */
#pragma once

#include "cli/command.h"
#include "cli/long_call.h"
#include "cli/url.h"

#define transfer_open upload_open
#define transfer_upload upload
