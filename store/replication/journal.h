#pragma once

#include "store/records/journal.h"
