/* The module warplog.text_set, which holds texts in less than half the memory of a Lua table. */
#include "analyzer/script/host.h"
#include "base/dictionary.h"

static int release(lua_State *lua) {
    dictionary_free(lua_touserdata(lua, 1));
    return 0;
}

static int add(lua_State *lua) {
    size_t length = 0;
    const char *text = luaL_checklstring(lua, 1, &length);
    bool is_new = false;
    if (dictionary_add(lua_touserdata(lua, lua_upvalueindex(1)), text, length, &is_new) < 0) {
        return luaL_error(lua, "out of memory");
    }
    lua_pushboolean(lua, is_new);
    return 1;
}

static int create(lua_State *lua) {
    script_push_owner(lua, sizeof(dictionary), "warplog.text_set", release);
    lua_pushcclosure(lua, add, 1);
    return 1;
}

int text_set_open(lua_State *lua) {
    lua_pushcfunction(lua, create);
    return 1;
}
