#pragma once

#include "formats/recordings/task.h"
