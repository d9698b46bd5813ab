/* What a script may use: nothing that reaches a file, a process or native code. */
#include "analyzer/result/text.h"
#include "analyzer/script/host.h"

#include <lualib.h>
#include <string.h>

#define MEMORY_LIMIT ((size_t)2 << 30)
#define OWNERS "warplog.owners"

/* Each state has a thread to itself, apart from one that waits for it. */
static _Thread_local size_t bytes_in_use;

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    (void)context;
    size_t others = bytes_in_use - (block ? old_size : 0);
    if (size == 0) {
        free(block);
        bytes_in_use = others;
        return NULL;
    }
    void *moved = size <= MEMORY_LIMIT - others ? realloc(block, size) : NULL;
    bytes_in_use = moved ? others + size : bytes_in_use;
    return moved;
}

lua_State *sandbox_create(void) {
    lua_State *lua = lua_newstate(allocate, NULL);
    if (lua != NULL) {
        lua_gc(lua, LUA_GCGEN, 0, 0); /* most tables are rows, which die young */
    }
    return lua;
}

/* Results have stdout to themselves. */
static int print(lua_State *lua) {
    int count = lua_gettop(lua);
    luaL_Buffer line;
    luaL_buffinit(lua, &line);
    for (int i = 1; i <= count; i++) {
        luaL_addstring(&line, i > 1 ? "  " : "");
        luaL_tolstring(lua, i, NULL);
        luaL_addvalue(&line);
    }
    luaL_pushresult(&line);
    text_tell("print: ", lua_tostring(lua, -1));
    return 0;
}

/* Lua doesn't check a binary chunk, so one could take over the process. */
static int load_text(lua_State *lua) {
    lua_settop(lua, lua_gettop(lua) > 3 ? 4 : 3);
    lua_pushliteral(lua, "t");
    lua_replace(lua, 3);
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
    return lua_gettop(lua);
}

static int release_owners(lua_State *lua) {
    for (lua_pushnil(lua); lua_next(lua, 1);) {
        lua_pushvalue(lua, -2);
        lua_call(lua, 1, 0);
    }
    return 0;
}

/* A closing state doesn't finalize what a script's finalizer makes. This table, from each owner to
 * its release, is the first to have a finalizer, and so the last to be finalized. */
static void track_owners(lua_State *lua) {
    lua_newtable(lua);
    luaL_newlib(lua, ((const luaL_Reg[]){{"__gc", release_owners}, {0}}));
    lua_pushliteral(lua, "k");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    lua_setfield(lua, LUA_REGISTRYINDEX, OWNERS);
}

void sandbox_open(lua_State *lua) {
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_COLIBNAME, luaopen_coroutine},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_UTF8LIBNAME, luaopen_utf8},
                                         {0}};
    track_owners(lua);
    for (const luaL_Reg *library = libraries; library->name != NULL; library++) {
        luaL_requiref(lua, library->name, library->func, true);
        lua_pop(lua, 1);
    }
    luaL_requiref(lua, "warplog.units", values_open_units, false);
    luaL_requiref(lua, "warplog.text_set", text_set_open, false);
    lua_pop(lua, 2);
    lua_pushnil(lua);
    lua_setglobal(lua, "dofile");
    lua_pushnil(lua);
    lua_setglobal(lua, "loadfile");
    lua_getglobal(lua, "load");
    lua_pushcclosure(lua, load_text, 1);
    lua_setglobal(lua, "load");
    lua_register(lua, "print", print);
    lua_register(lua, "require", library_require);
}

int script_raise(lua_State *lua, const failure *error) {
    return luaL_error(lua, "%s", error->message);
}

void script_seal_metatable(lua_State *lua) {
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
}

void *script_push_owner(lua_State *lua, size_t size, const char *type_name, lua_CFunction release) {
    void *owned = memset(lua_newuserdatauv(lua, size, 1), 0, size);
    if (luaL_newmetatable(lua, type_name)) {
        luaL_setfuncs(lua, (const luaL_Reg[]){{"__gc", release}, {"__close", release}, {0}}, 0);
        script_seal_metatable(lua);
    }
    lua_setmetatable(lua, -2);
    lua_getfield(lua, LUA_REGISTRYINDEX, OWNERS);
    lua_pushvalue(lua, -2);
    lua_pushcfunction(lua, release);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
    return owned;
}
