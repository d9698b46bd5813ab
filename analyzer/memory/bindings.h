#ifndef WARPLOG_ANALYZER_MEMORY_BINDINGS_H
#define WARPLOG_ANALYZER_MEMORY_BINDINGS_H

#include "analyzer/memory/memory.h"
#include "analyzer/script/methods.h"

/* Reads argument 2, a table of options or nothing, which may have the fields in `takes` ("a b").
 * Pushes the request's owner, which is closed when the calling function ends. */
memory_request *memory_push_request(lua_State *lua, trace *opened, const char *takes);
/* Returns the name of a table to Lua, or raises the failure if it is NULL. */
int memory_return_table(lua_State *lua, const char *name, const failure *error);

#endif
