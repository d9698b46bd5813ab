/* What the files of the Lua host share. Any of these may raise a Lua error. */
#ifndef WARPLOG_ANALYZER_SCRIPT_HOST_H
#define WARPLOG_ANALYZER_SCRIPT_HOST_H

#include "analyzer/script/methods.h"
#include "analyzer/script/script.h"

/* sandbox.c: a state with only the safe libraries, or NULL; then opens those, and `require`. */
lua_State *sandbox_create(void);
void sandbox_open(lua_State *lua);

/* library.c: reports and modules, built in or on the report path. */
int library_require(lua_State *lua);
/* (name) -> the report's compiled chunk, or nothing */
int library_load_report(lua_State *lua);
/* () -> a set of the reports' names */
int library_list_reports(lua_State *lua);

/* declaration.c: reads the checked declaration at `index`. What is read points into the table that
 * this pushes. */
void declaration_read(lua_State *lua, int index, declaration *read);

/* queries.c: pushes the object whose methods read a trace, or only a database. `methods` is the
 * index of a table of further ones. */
void queries_push_trace(lua_State *lua, trace *opened, sqlite3 *database, int methods);

/* output.c: pushes the `out` of a whole call, which also takes script_warn. */
void output_push(lua_State *lua, const outline *shape, const script_call *call);
/* (declaration, limit or visitor) -> an `out`, and the table that it fills with rows, `count` and
 * `notes` */
int output_collect(lua_State *lua);
/* (trace) -> the warnings so far, and those of the trace itself */
int output_warnings(lua_State *lua);

/* json.c: (value) -> its JSON */
int json_encode(lua_State *lua);

/* text_set.c: opens the module warplog.text_set. */
int text_set_open(lua_State *lua);

/* values.c */
void values_push(lua_State *lua, value item);
/* False unless it is nil, a boolean, a number or a string. */
bool values_read(lua_State *lua, int index, value *item);
/* Opens the module warplog.units. */
int values_open_units(lua_State *lua);
/* (typed, candidates) -> "; did you mean …?" or "" */
int values_suggest(lua_State *lua);

#endif
