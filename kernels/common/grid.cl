/* How M x N results are shared out: MR rows by NV vectors to each of WX x WY work-items. */
#pragma once

#include "macros.h"

#define NR (NV * VW)
#define GROUP_ROWS (WY * MR)
#define GROUP_COLUMNS (WX * NR)
#define ROW_GROUPS DIVIDE_UP(M, GROUP_ROWS)
#define COLUMN_GROUPS DIVIDE_UP(N, GROUP_COLUMNS)
#define GLOBAL_X (WX * (ROWS_FIRST ? ROW_GROUPS : COLUMN_GROUPS))
#define GLOBAL_Y (WY * (ROWS_FIRST ? COLUMN_GROUPS : ROW_GROUPS))

#define GROUP_ROW ((offset)get_group_id(ROWS_FIRST ? 0 : 1) * GROUP_ROWS)
#define GROUP_COLUMN ((offset)get_group_id(ROWS_FIRST ? 1 : 0) * GROUP_COLUMNS)
