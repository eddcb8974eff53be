/* Asks pkg-config about a task's packages. Only clients do this, so their PKG_CONFIG_PATH holds. */
#pragma once

#include "base/json.h"

/* Puts what "pkg_config" comes to in "pkg_config_flags", unless the definition has that already. */
int pkg_config_resolve(json_t *definition, struct error *err);
