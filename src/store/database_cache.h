/* The result cache of one experiment in the SQLite database. */
#ifndef PLAN_STORE_DATABASE_CACHE_H
#define PLAN_STORE_DATABASE_CACHE_H

#include "store/database.h"
#include "store/result_cache.h"

struct database_cache {
    struct database *database;
    int64_t experiment; /* to which runs are added; 0 stores only their results */
};

/* Returns the callbacks for `cache`, which must outlive them. */
struct result_cache make_result_cache(struct database_cache *cache);

#endif
