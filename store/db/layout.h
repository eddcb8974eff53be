/* What programs may know of a store's files. */
#pragma once

#define DATA_FILE "data.mdb"
#define STORE_FORMAT 2
