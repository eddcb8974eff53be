#pragma once

#include "store/bulk/prune.h"
