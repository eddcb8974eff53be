#pragma once

#include "store/records/recorded_tasks.h"
