/* Values between C and Lua, and their units. */
#include "analyzer/result/units.h"
#include "analyzer/result/words.h"
#include "analyzer/script/host.h"

void values_push(lua_State *lua, value item) {
    switch (item.kind) {
    case VALUE_NULL:
        lua_pushnil(lua);
        break;
    case VALUE_BOOLEAN:
        lua_pushboolean(lua, (int)item.integer);
        break;
    case VALUE_INTEGER:
        lua_pushinteger(lua, item.integer);
        break;
    case VALUE_REAL:
        lua_pushnumber(lua, item.real);
        break;
    case VALUE_TEXT:
        lua_pushlstring(lua, item.text, item.length);
    }
}

bool values_read(lua_State *lua, int index, value *item) {
    switch (lua_type(lua, index)) {
    case LUA_TBOOLEAN:
        *item = value_boolean(lua_toboolean(lua, index));
        return true;
    case LUA_TNUMBER:
        *item = lua_isinteger(lua, index) ? value_integer(lua_tointeger(lua, index))
                                          : value_real(lua_tonumber(lua, index));
        return true;
    case LUA_TSTRING:
        *item = value_text(lua_tostring(lua, index), lua_rawlen(lua, index));
        return true;
    default:
        *item = (value){0};
        return lua_isnoneornil(lua, index);
    }
}

static int parse(lua_State *lua) {
    const char *text = luaL_checkstring(lua, 1);
    value_type type = (value_type)luaL_checkoption(lua, 2, NULL, value_type_names);
    value parsed;
    failure error;
    if (!value_parse(text, type, NULL, &parsed, &error)) {
        lua_pushnil(lua);
        lua_pushstring(lua, error.message);
        return 2;
    }
    values_push(lua, parsed);
    return 1;
}

static int format(lua_State *lua) {
    value figure;
    luaL_argexpected(lua, values_read(lua, 1, &figure), 1, "number");
    value_type type = (value_type)luaL_checkoption(lua, 2, NULL, value_type_names);
    if (figure.kind == VALUE_NULL || figure.kind == VALUE_TEXT) {
        lua_pushstring(lua, figure.kind == VALUE_TEXT ? figure.text : "-");
    } else {
        lua_pushstring(lua, units_scaled(figure, type, luaL_optstring(lua, 3, NULL)).text);
    }
    return 1;
}

int values_open_units(lua_State *lua) {
    static const luaL_Reg functions[] = {{"parse", parse}, {"format", format}, {0}};
    luaL_newlib(lua, functions);
    return 1;
}

int values_suggest(lua_State *lua) {
    suggestion guess = {.typed = luaL_checkstring(lua, 1)};
    for (lua_Integer i = 1; lua_geti(lua, 2, i) == LUA_TSTRING; i++) {
        suggestion_consider(&guess, lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
    lua_pushstring(lua, suggestion_phrase(&guess, "", "").text);
    return 1;
}
