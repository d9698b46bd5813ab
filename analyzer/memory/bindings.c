/* The methods of a script's `trace` that answer with a table about memory. */
#include "analyzer/memory/bindings.h"

#include <string.h>

enum {
    OPTIONS = 2,
    MOST_DIVISIONS = 1000000
};

static int release_request(lua_State *lua) {
    memory_request *request = lua_touserdata(lua, 1);
    map_free(&request->arenas);
    for (size_t index = 0; index < request->moments.count; index++) {
        array_free(&request->moments.items[index]);
    }
    array_free(&request->moments);
    return 0;
}

static void check_fields(lua_State *lua, const char *takes) {
    const char *known = lua_pushfstring(lua, " %s ", takes);
    for (lua_pushnil(lua); lua_next(lua, OPTIONS); lua_pop(lua, 2)) {
        const char *key = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "[1]";
        if (strstr(known, lua_pushfstring(lua, " %s ", key)) == NULL) {
            luaL_argerror(lua, OPTIONS, lua_pushfstring(lua, "it takes no field '%s'", key));
        }
    }
    lua_pop(lua, 1);
}

/* Raw, so that only the fields that were checked can be there. */
static int push_field(lua_State *lua, const char *field) {
    lua_pushstring(lua, field);
    return lua_rawget(lua, OPTIONS);
}

/* Of the value at `index`. */
static int64_t check_integer(lua_State *lua, int index, const char *field, int64_t least,
                             int64_t most) {
    int is_integer = 0;
    int64_t number = lua_tointegerx(lua, index, &is_integer);
    if (!is_integer || number < least || number > most) {
        const char *wanted =
            least > 0 ? lua_pushfstring(lua, " from 1 to %I", (lua_Integer)most) : "";
        luaL_argerror(lua, OPTIONS,
                      lua_pushfstring(lua, "'%s' takes whole numbers%s", field, wanted));
    }
    return number;
}

static int64_t read_size(lua_State *lua, const char *field, int64_t fallback, int64_t most) {
    int64_t number =
        push_field(lua, field) == LUA_TNIL ? fallback : check_integer(lua, -1, field, 1, most);
    lua_pop(lua, 1);
    return number;
}

/* Leaves the field on the stack, and says whether it is there. */
static bool push_list(lua_State *lua, const char *field) {
    int type = push_field(lua, field);
    if (type != LUA_TNIL && type != LUA_TTABLE) {
        luaL_argerror(lua, OPTIONS, lua_pushfstring(lua, "'%s' must be a table", field));
    }
    return type == LUA_TTABLE;
}

static void add_arena(lua_State *lua, memory_request *request, int index, const char *field) {
    int64_t *place =
        map_insert(&request->arenas, check_integer(lua, index, field, -INT64_MAX, INT64_MAX));
    if (place == NULL) {
        luaL_error(lua, "out of memory");
        return;
    }
    *place = (int64_t)request->moments.count;
}

/* From the list on top of the stack. */
static void add_moments(lua_State *lua, memory_request *request) {
    luaL_argcheck(lua, lua_istable(lua, -1), OPTIONS, "'live_at' takes a list of times per arena");
    if (!array_push(&request->moments, (number_list){0})) {
        luaL_error(lua, "out of memory");
        return;
    }
    number_list *times = &request->moments.items[request->moments.count - 1];
    for (lua_Integer index = 1; lua_rawgeti(lua, -1, index) != LUA_TNIL; index++) {
        int64_t time_ns = check_integer(lua, -1, "live_at", -INT64_MAX, INT64_MAX);
        luaL_argcheck(lua, times->count == 0 || times->items[times->count - 1] <= time_ns, OPTIONS,
                      "the times of 'live_at' must be in order");
        if (!array_push(times, time_ns)) {
            luaL_error(lua, "out of memory");
        }
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

memory_request *memory_push_request(lua_State *lua, trace *opened, const char *takes) {
    if (lua_isnoneornil(lua, OPTIONS)) {
        lua_settop(lua, OPTIONS - 1);
        lua_newtable(lua);
    }
    luaL_checktype(lua, OPTIONS, LUA_TTABLE);
    check_fields(lua, takes);
    memory_request *request =
        script_push_owner(lua, sizeof *request, "warplog.memory_request", release_request);
    lua_toclose(lua, -1);
    request->opened = opened;
    request->slices = read_size(lua, "slices", 100, MOST_DIVISIONS);
    request->bands = read_size(lua, "bands", 100, MOST_DIVISIONS);
    request->capacity = read_size(lua, "capacity", CELL_NULL, INT64_MAX);
    request->from_ns = push_field(lua, "from") == LUA_TNIL
                           ? CELL_NULL
                           : check_integer(lua, -1, "from", -INT64_MAX, INT64_MAX);
    request->fragmentation = push_field(lua, "fragmentation") == LUA_TNIL || lua_toboolean(lua, -1);
    request->lent = push_field(lua, "lent") == LUA_TNIL || lua_toboolean(lua, -1);
    if (push_list(lua, "arenas")) {
        request->has_arenas = true;
        for (lua_Integer index = 1; lua_rawgeti(lua, -1, index) != LUA_TNIL; index++) {
            add_arena(lua, request, -1, "arenas");
            lua_pop(lua, 1);
        }
    }
    if (push_list(lua, "live_at")) {
        request->has_arenas = true;
        for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
            add_arena(lua, request, -2, "live_at");
            add_moments(lua, request);
        }
    }
    return request;
}

int memory_return_table(lua_State *lua, const char *name, const failure *error) {
    if (name == NULL) {
        return script_raise(lua, error);
    }
    lua_pushstring(lua, name);
    return 1;
}

#define MEMORY_METHOD(name, takes)                                                                 \
    int trace_method_##name(lua_State *lua) {                                                      \
        const memory_request *request =                                                            \
            memory_push_request(lua, script_check_trace(lua, 1), takes);                           \
        failure error;                                                                             \
        return memory_return_table(lua, memory_##name(request, &error), &error);                   \
    }

MEMORY_METHOD(address_map, "arenas slices bands")
MEMORY_METHOD(blocks, "live_at lent")
MEMORY_METHOD(cycle_needs, "")
MEMORY_METHOD(levels, "arenas slices from fragmentation")
MEMORY_METHOD(nesting, "")
MEMORY_METHOD(simulate, "arenas capacity")
