/* The `trace` object, and its methods that run SQL. */
#include "analyzer/script/host.h"

#define TRACE_TYPE "warplog.trace"

typedef struct {
    trace *opened; /* NULL for the parts that a report combines */
    sqlite3 *database;
} trace_object;

/* The object's user values: the last statement that ran to its end, and its text. */
enum {
    KEPT_STATEMENT = 1,
    KEPT_SQL
};

trace *script_check_trace(lua_State *lua, int argument) {
    const trace_object *object = luaL_checkudata(lua, argument, TRACE_TYPE);
    luaL_argcheck(lua, object->opened != NULL, argument, "parts have only rows, value and execute");
    return object->opened;
}

void queries_push_trace(lua_State *lua, trace *opened, sqlite3 *database, int methods) {
#define LIST_METHOD(name) {#name, trace_method_##name},
    static const luaL_Reg native[] = {TRACE_METHODS(LIST_METHOD){0}};
    *(trace_object *)lua_newuserdatauv(lua, sizeof(trace_object), KEPT_SQL) =
        (trace_object){opened, database};
    if (luaL_newmetatable(lua, TRACE_TYPE)) {
        lua_pushvalue(lua, methods);
        luaL_setfuncs(lua, native, 0);
        lua_setfield(lua, -2, "__index");
        script_seal_metatable(lua);
    }
    lua_setmetatable(lua, -2);
}

static int finalize(lua_State *lua) {
    sqlite3_stmt **statement = lua_touserdata(lua, 1);
    sqlite3_finalize(*statement);
    *statement = NULL;
    return 0;
}

static int raise_sql_error(lua_State *lua, sqlite3 *database) {
    if (sqlite3_errcode(database) == SQLITE_AUTH) {
        return luaL_error(lua, "SQL may not attach files, change settings or end the transaction");
    }
    return luaL_error(lua, "%s", sqlite3_errmsg(database));
}

/* Argument 3 holds the values: by name for :name, and by position for ?. */
static void bind(lua_State *lua, sqlite3_stmt *statement) {
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        if (!lua_istable(lua, 3)) {
            luaL_error(lua, "the SQL has the parameter %s, but no table of values was given",
                       name ? name : "?");
        }
        if (name != NULL && name[0] != '?') {
            lua_getfield(lua, 3, name + 1);
        } else {
            lua_geti(lua, 3, i);
        }
        value bound;
        if (!values_read(lua, -1, &bound)) {
            luaL_error(lua, "the parameter %s is a %s", name ? name : "?", luaL_typename(lua, -1));
        }
        if (value_bind(statement, i, bound) != SQLITE_OK) {
            raise_sql_error(lua, sqlite3_db_handle(statement));
        }
        lua_pop(lua, 1);
    }
}

static bool step(lua_State *lua, sqlite3_stmt *statement) {
    int status = statement ? sqlite3_step(statement) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        raise_sql_error(lua, sqlite3_db_handle(statement));
    }
    return status == SQLITE_ROW;
}

/* Pushes the owner of the last statement in argument 2, after running those before it. */
static sqlite3_stmt **push_statement(lua_State *lua, bool *is_alone) {
    sqlite3 *database = ((trace_object *)luaL_checkudata(lua, 1, TRACE_TYPE))->database;
    const char *sql = luaL_checkstring(lua, 2);
    lua_settop(lua, 3);
    sqlite3_stmt **statement =
        script_push_owner(lua, sizeof(sqlite3_stmt *), "warplog.statement", finalize);
    do {
        *is_alone = *statement == NULL;
        while (step(lua, *statement)) {
        }
        sqlite3_finalize(*statement);
        if (sqlite3_prepare_v2(database, sql, -1, statement, &sql) != SQLITE_OK) {
            raise_sql_error(lua, database);
        }
        bind(lua, *statement);
    } while (sql_has_statement(sql));
    return statement;
}

static void push_column(lua_State *lua, sqlite3_stmt *statement, int i) {
    switch (sqlite3_column_type(statement, i)) {
    case SQLITE_NULL:
        lua_pushnil(lua);
        break;
    case SQLITE_INTEGER:
        lua_pushinteger(lua, sqlite3_column_int64(statement, i));
        break;
    case SQLITE_FLOAT:
        lua_pushnumber(lua, sqlite3_column_double(statement, i));
        break;
    default: {
        const char *text = (const char *)sqlite3_column_text(statement, i);
        lua_pushlstring(lua, text, text ? (size_t)sqlite3_column_bytes(statement, i) : 0);
    }
    }
}

/* Its upvalues are the statement and a list of the columns' names. */
static int next_row(lua_State *lua) {
    sqlite3_stmt **statement = lua_touserdata(lua, lua_upvalueindex(1));
    if (!step(lua, *statement)) {
        sqlite3_finalize(*statement);
        *statement = NULL;
        return 0;
    }
    int count = (int)lua_rawlen(lua, lua_upvalueindex(2));
    lua_createtable(lua, 0, count);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, lua_upvalueindex(2), i + 1);
        push_column(lua, *statement, i);
        lua_rawset(lua, -3);
    }
    return 1;
}

int trace_method_rows(lua_State *lua) {
    sqlite3_stmt **statement = push_statement(lua, &(bool){false});
    lua_pushvalue(lua, 4);
    lua_newtable(lua);
    for (int i = 0; i < sqlite3_column_count(*statement); i++) {
        const char *name = sqlite3_column_name(*statement, i);
        lua_pushstring(lua, name ? name : "");
        lua_rawseti(lua, -2, i + 1);
    }
    lua_pushcclosure(lua, next_row, 2);
    lua_pushnil(lua);
    lua_pushnil(lua);
    lua_pushvalue(lua, 4); /* a `for` closes it */
    return 4;
}

/* As push_statement. One that a loop runs again and again is prepared only once. */
static sqlite3_stmt *push_kept_statement(lua_State *lua) {
    luaL_checkudata(lua, 1, TRACE_TYPE);
    luaL_checkstring(lua, 2);
    lua_settop(lua, 3);
    lua_getiuservalue(lua, 1, KEPT_SQL);
    bool is_kept = lua_rawequal(lua, 2, 4);
    lua_getiuservalue(lua, 1, KEPT_STATEMENT);
    sqlite3_stmt **statement = lua_touserdata(lua, -1);
    if (is_kept) {
        sqlite3_reset(*statement); /* after an error */
        bind(lua, *statement);
        return *statement;
    }
    bool is_alone = false;
    statement = push_statement(lua, &is_alone);
    if (is_alone) {
        lua_pushvalue(lua, 2);
        lua_setiuservalue(lua, 1, KEPT_SQL);
        lua_pushvalue(lua, 4);
        lua_setiuservalue(lua, 1, KEPT_STATEMENT);
    }
    return *statement;
}

int trace_method_value(lua_State *lua) {
    sqlite3_stmt *statement = push_kept_statement(lua);
    if (step(lua, statement)) {
        push_column(lua, statement, 0);
    } else {
        lua_pushnil(lua);
    }
    sqlite3_reset(statement);
    return 1;
}

int trace_method_execute(lua_State *lua) {
    sqlite3_stmt *statement = push_kept_statement(lua);
    while (step(lua, statement)) {
    }
    sqlite3_reset(statement);
    return 0;
}
