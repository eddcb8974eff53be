/* A store with every kind of page and record in it, for tests that damage, copy or check one. */
#pragma once

#include "tests/records.h"

void fill_store(void);
