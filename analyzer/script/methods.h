/* The methods of a script's `trace` object, and what the C behind them may use. `METHOD(rows)`
 * below makes `trace:rows(…)` call `trace_method_rows`, which any file may define:
 *
 *     int trace_method_example(lua_State *lua) {
 *         trace *opened = script_check_trace(lua, 1);
 *         failure error;
 *         if (!compute(opened, &error)) {
 *             return script_raise(lua, &error);
 *         }
 *         ...push the results and return how many...
 *     }
 */
#ifndef WARPLOG_ANALYZER_SCRIPT_METHODS_H
#define WARPLOG_ANALYZER_SCRIPT_METHODS_H

#include "analyzer/trace/trace.h"

#include <lauxlib.h>
#include <lua.h>

/* clang-format off */
#define TRACE_METHODS(METHOD) \
    METHOD(address_map) \
    METHOD(blocks) \
    METHOD(cycle_needs) \
    METHOD(drop) \
    METHOD(execute) \
    METHOD(filters) \
    METHOD(gather) \
    METHOD(intersect) \
    METHOD(join) \
    METHOD(level) \
    METHOD(levels) \
    METHOD(lookup) \
    METHOD(nest) \
    METHOD(nesting) \
    METHOD(replay) \
    METHOD(rows) \
    METHOD(sequence) \
    METHOD(simulate) \
    METHOD(sort) \
    METHOD(split) \
    METHOD(statistics) \
    METHOD(union) \
    METHOD(value) \
    /* end of the list */
/* clang-format on */

#define DECLARE_METHOD(name) int trace_method_##name(lua_State *lua);
TRACE_METHODS(DECLARE_METHOD)
#undef DECLARE_METHOD

/* Raises an error unless that argument is the trace object. */
trace *script_check_trace(lua_State *lua, int argument);
/* Raises the failure as a Lua error. */
int script_raise(lua_State *lua, const failure *error);

/* As `out:warn`. Raises an error when memory runs out. */
void script_warn(lua_State *lua, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Keeps scripts from the metatable on top of the stack. */
void script_seal_metatable(lua_State *lua);
/* Pushes zeroed memory that owns C resources. `release` gets it as argument 1 when it is closed and
 * again when it is collected. Returns the memory, which has one user value. */
void *script_push_owner(lua_State *lua, size_t size, const char *type_name, lua_CFunction release);

#endif
