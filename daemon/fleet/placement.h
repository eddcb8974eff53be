/* Whether a new job stays on this host, and if not, which queue it joins. */
#pragma once

#include "daemon/engine/fleet_hooks.h"

extern const struct fleet_hooks placement_hooks;
