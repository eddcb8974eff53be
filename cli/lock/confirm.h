/* Moved. */
#pragma once

#include "lib/lock/confirm.h"
