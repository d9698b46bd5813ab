/* A report, loaded into a Lua state. It is closed on the thread that opened it. */
#ifndef WARPLOG_ANALYZER_SCRIPT_SCRIPT_H
#define WARPLOG_ANALYZER_SCRIPT_SCRIPT_H

#include "analyzer/result/answer.h"
#include "analyzer/result/remarks.h"
#include "analyzer/trace/trace.h"

typedef struct {
    const char *name;   /* as a script knows it */
    const char *option; /* as a user types it */
    const char *help;
    value_type type;
    const char **choices; /* NULL, or ending with NULL */
} report_param;

/* What a report declares. It lives as long as its script. */
typedef struct {
    const char *summary, *description;
    report_param *params;
    int param_count;
    outline shape;
    outline parts; /* what `run` gives, where the report combines traces; else no columns */
} declaration;

typedef struct {
    const char *name; /* a report's name, or the path of a script */
    /* NULL, or a module of lua/host that makes a report out of `name`, such as "diff". */
    const char *maker;
} report_source;

typedef struct script script;

/* Loads the report and checks its declaration. */
script *script_open(report_source source, failure *error);
void script_close(script *loaded);
const declaration *script_declaration(const script *loaded);

/* Takes rows in place of an answer, unless `take` is NULL. */
typedef struct {
    bool (*take)(void *context, const value *row, failure *error);
    void *context;
} output_sink;

typedef struct {
    const value *arguments; /* one for each param; null where the default holds */
    answer *rows;
    remarks *said;
    int trace_index, trace_count;
    output_sink sink;
    trace *opened; /* for `run`; where it is NULL, `combine` is called on the parts */
    answer *parts;
} script_call;

/* Loads the report again, into a state that ends with the call, so that nothing which a script
 * keeps outlives what the call gave it. Safe on several threads. */
bool script_run(const script *loaded, const script_call *call, failure *error);

/* Whether `word` names a report or a script. */
bool script_exists(const char *word);

#endif
