/* What was lost or inconsistent in a trace, which every report tells. */
#ifndef WARPLOG_ANALYZER_TRACE_WARNINGS_H
#define WARPLOG_ANALYZER_TRACE_WARNINGS_H

#include "analyzer/result/remarks.h"
#include "analyzer/trace/trace.h"

/* Called after a report, it shares that report's arena replay. */
bool trace_warnings(trace *opened, remarks *said, failure *error);

#endif
