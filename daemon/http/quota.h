/* The old home of struct allowance. */
#pragma once

#include "daemon/engine/allowance.h"
