/* Lua values as JSON, for the commands that write documents. A table is an array unless it has only
 * string keys. */
#include "analyzer/render/json.h"
#include "analyzer/script/host.h"
#include "base/utf8.h"

static int release(lua_State *lua) {
    yajl_gen *json = lua_touserdata(lua, 1);
    if (*json != NULL) {
        yajl_gen_free(*json);
        *json = NULL;
    }
    return 0;
}

static void put_scalar(lua_State *lua, yajl_gen json, int index) {
    value item;
    values_read(lua, index, &item);
    if (item.kind != VALUE_TEXT || utf8_is_clean(item.text, item.length)) {
        json_put_value(json, item);
        return;
    }
    char *repaired = utf8_repair(item.text, item.length);
    json_put_value(json, repaired ? value_string(repaired) : (value){0});
    free(repaired);
}

/* Writes the value on top of the stack, and pops it. */
static void put(lua_State *lua, yajl_gen json, int depth) {
    luaL_argcheck(lua, depth < 16, 1, "nested too deeply");
    luaL_checkstack(lua, 4, NULL);
    int top = lua_gettop(lua);
    if (!lua_istable(lua, top)) {
        put_scalar(lua, json, top);
    } else if (lua_pushnil(lua), lua_rawlen(lua, top) > 0 || !lua_next(lua, top)) {
        yajl_gen_array_open(json);
        for (lua_Unsigned i = 1; i <= lua_rawlen(lua, top); i++) {
            lua_rawgeti(lua, top, (lua_Integer)i);
            put(lua, json, depth + 1);
        }
        yajl_gen_array_close(json);
    } else {
        yajl_gen_map_open(json);
        do {
            put_scalar(lua, json, top + 1);
            put(lua, json, depth + 1);
        } while (lua_next(lua, top));
        yajl_gen_map_close(json);
    }
    lua_settop(lua, top - 1);
}

int json_encode(lua_State *lua) {
    lua_settop(lua, 1);
    yajl_gen *json = script_push_owner(lua, sizeof(yajl_gen), "warplog.json", release);
    lua_toclose(lua, -1);
    if ((*json = yajl_gen_alloc(NULL)) == NULL) {
        return luaL_error(lua, "out of memory");
    }
    lua_pushvalue(lua, 1);
    put(lua, *json, 0);
    const unsigned char *text = NULL;
    size_t length = 0;
    yajl_gen_get_buf(*json, &text, &length);
    lua_pushlstring(lua, (const char *)text, length);
    return 1;
}
