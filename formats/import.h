#pragma once

#include "formats/logs/import.h"
