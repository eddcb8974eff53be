/* A store with every kind of page and record in it, for tests that damage, copy or check one. */
#pragma once

#include "tests/support/records.h"

void fill_store(void);
