#ifndef WARPLOG_ANALYZER_RENDER_JSON_H
#define WARPLOG_ANALYZER_RENDER_JSON_H

#include "analyzer/result/value.h"

#include <yajl/yajl_gen.h>

/* Its text must be clean. */
void json_put_value(yajl_gen json, value item);

#endif
