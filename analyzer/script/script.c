#include "analyzer/script/host.h"

#include <string.h>

/* What stays at the bottom of the state's stack. */
enum {
    HOST = 1, /* what lua/host/reports.lua made */
    REPORT,
    ANCHOR
};

struct script {
    report_source source;
    lua_State *lua;
    declaration declared;
};

typedef struct {
    script *loaded;
    const script_call *call; /* NULL while loading */
} request;

/* Where the message doesn't name a line of the user's own script, adds the innermost one. */
static int explain(lua_State *lua) {
    const char *message = luaL_tolstring(lua, 1, NULL);
    lua_Debug frame;
    for (int level = 1; lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.source[0] == '@') {
            if (strstr(message, frame.short_src) == NULL) {
                lua_pushfstring(lua, "%s:%d: %s", frame.short_src, frame.currentline, message);
            }
            break;
        }
    }
    return 1;
}

/* Calls `function` with the stack's lasting values and then the request. */
static bool protect(lua_CFunction function, request *asked, int results, failure *error) {
    lua_State *lua = asked->loaded->lua;
    int lasting = lua_gettop(lua);
    lua_pushcfunction(lua, explain);
    lua_pushcfunction(lua, function);
    for (int i = 1; i <= lasting; i++) {
        lua_pushvalue(lua, i);
    }
    lua_pushlightuserdata(lua, asked);
    int status = lua_pcall(lua, lasting + 1, results, lasting + 1);
    if (status == LUA_ERRMEM) {
        failure_set(error, 0, "the script ran out of memory; it may use 2 GiB");
    } else if (status != LUA_OK) {
        failure_set(error, 0, "%s", lua_tostring(lua, -1));
    }
    lua_remove(lua, lasting + 1);
    lua_settop(lua, lasting + (status == LUA_OK ? results : 0));
    return status == LUA_OK;
}

static int load(lua_State *lua) {
    static const luaL_Reg natives[] = {{"load", library_load_report},
                                       {"list", library_list_reports},
                                       {"collect", output_collect},
                                       {"suggest", values_suggest},
                                       {"warnings", output_warnings},
                                       {"json", json_encode},
                                       {0}};
    const request *asked = lua_touserdata(lua, 1);
    lua_settop(lua, 0);
    sandbox_open(lua);
    lua_pushcfunction(lua, library_require);
    lua_pushliteral(lua, "host.reports");
    lua_call(lua, 1, 1);
    luaL_newlib(lua, natives);
    lua_call(lua, 1, 1);
    lua_getfield(lua, HOST, "make");
    lua_pushstring(lua, asked->loaded->source.name);
    lua_pushstring(lua, asked->loaded->source.maker);
    lua_call(lua, 2, 1);
    declaration_read(lua, REPORT, &asked->loaded->declared);
    return ANCHOR;
}

script *script_open(report_source source, failure *error) {
    script *loaded = calloc(1, sizeof *loaded);
    if (loaded != NULL) {
        *loaded = (script){source, .lua = sandbox_create()};
    }
    if (((loaded != NULL && loaded->lua != NULL) || fail_memory(error)) &&
        protect(load, &(request){.loaded = loaded}, ANCHOR, error)) {
        return loaded;
    }
    script_close(loaded);
    return NULL;
}

void script_close(script *loaded) {
    if (loaded != NULL && loaded->lua != NULL) {
        lua_close(loaded->lua);
    }
    free(loaded);
}

const declaration *script_declaration(const script *loaded) {
    return &loaded->declared;
}

static int call_report(lua_State *lua) {
    const request *asked = lua_touserdata(lua, -1);
    const script_call *call = asked->call;
    const declaration *declared = &asked->loaded->declared;
    lua_getfield(lua, HOST, "methods");
    int methods = lua_gettop(lua);
    lua_getfield(lua, HOST, "call");
    lua_pushvalue(lua, REPORT);
    lua_pushstring(lua, call->opened ? "run" : "combine");
    queries_push_trace(lua, call->opened,
                       call->opened ? trace_database(call->opened) : answer_database(call->parts),
                       methods);
    lua_newtable(lua);
    for (int i = 0; i < declared->param_count; i++) {
        values_push(lua, call->arguments[i]);
        lua_setfield(lua, -2, declared->params[i].name);
    }
    bool makes_parts = call->opened != NULL && declared->parts.count > 0;
    output_push(lua, makes_parts ? &declared->parts : &declared->shape, call);
    lua_pushinteger(lua, call->trace_count);
    lua_call(lua, 6, 0);
    return 0;
}

/* A script that is loaded again must still fit the arguments and the rows' table. */
static bool declarations_agree(const declaration *left, const declaration *right) {
    return left->param_count == right->param_count && left->shape.count == right->shape.count &&
           left->parts.count == right->parts.count;
}

bool script_run(const script *loaded, const script_call *call, failure *error) {
    script *own = script_open(loaded->source, error);
    bool done = own != NULL &&
                (declarations_agree(&own->declared, &loaded->declared) ||
                 fail(error, "%s changed while it was running", loaded->source.name)) &&
                protect(call_report, &(request){own, call}, 0, error);
    script_close(own);
    return done;
}
