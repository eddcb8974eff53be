/*
 * Opens a store and writes to it. A store is a directory with an LMDB environment in it. Any number
 * of processes may share one, but a process opens it once and never uses it after a fork.
 */
#pragma once

#include "store/db/store.h"
