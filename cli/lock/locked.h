/* Moved. */
#pragma once

#include "lib/lock/locked.h"
