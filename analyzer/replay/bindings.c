/* Replay as methods of a script's `trace`. */
#include "analyzer/replay/replay.h"
#include "analyzer/script/methods.h"

int trace_method_blocks(lua_State *lua) {
    failure error;
    const char *name = replay_block_table(script_check_trace(lua, 1), &error);
    if (name == NULL) {
        return script_raise(lua, &error);
    }
    lua_pushstring(lua, name);
    return 1;
}
