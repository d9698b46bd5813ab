/* Finds reports and modules: in the folders of WARPLOG_REPORT_PATH, then among the built-in ones.
 */
#include "analyzer/script/host.h"
#include "base/embedded.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

extern const embedded_file lua_files[];

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define LARGEST_SCRIPT (16 << 20)

typedef struct {
    const embedded_file *built_in;
    char path[PATH_MAX]; /* where it is not built in */
} location;

static bool has_extension(const char *file) {
    size_t length = strlen(file);
    return length > 4 && strcasecmp(file + length - 4, ".lua") == 0;
}

/* Copies the next folder of the report path, and moves `rest` past it. */
static bool next_folder(const char **rest, char folder[PATH_MAX]) {
    *rest = *rest ? *rest + strspn(*rest, ":") : "";
    size_t length = strcspn(*rest, ":");
    snprintf(folder, PATH_MAX, "%.*s", (int)length, *rest);
    *rest += length;
    return length > 0;
}

/* `stem` is a path below a folder, without its extension. */
static bool locate(const char *stem, location *found) {
    failure too_long;
    bool is_ours = strncmp(stem, "warplog/", 8) == 0 || strncmp(stem, "host/", 5) == 0;
    const char *rest = is_ours ? NULL : getenv("WARPLOG_REPORT_PATH");
    found->built_in = NULL;
    for (char folder[PATH_MAX]; next_folder(&rest, folder);) {
        struct stat file;
        for (int upper = 0; upper <= 1; upper++) {
            if (path_format(found->path, &too_long, "%s/%s.%s", folder, stem,
                            upper ? "LUA" : "lua") &&
                stat(found->path, &file) == 0) {
                return true;
            }
        }
    }
    return path_format(found->path, &too_long, "%s.lua", stem) &&
           (found->built_in = embedded_find(lua_files, found->path)) != NULL;
}

static bool locate_report(const char *name, location *found) {
    if (has_extension(name)) {
        found->built_in = NULL;
        return path_format(found->path, &(failure){0}, "%s", name);
    }
    return name[strspn(name, NAME_CHARACTERS)] == '\0' && locate(name, found);
}

bool script_exists(const char *word) {
    location found;
    return locate_report(word, &found);
}

static void push_chunk(lua_State *lua, const location *found) {
    int status = LUA_OK;
    struct stat file;
    if (found->built_in != NULL) {
        const char *name = lua_pushfstring(lua, "=%s", found->path);
        status = luaL_loadbufferx(lua, found->built_in->text, found->built_in->length, name, "t");
        lua_remove(lua, -2);
    } else if (stat(found->path, &file) != 0) {
        status = !!lua_pushfstring(lua, "cannot open %s: %s", found->path, strerror(errno));
    } else if (!S_ISREG(file.st_mode) || file.st_size > LARGEST_SCRIPT) {
        status = !!lua_pushfstring(lua, "%s is not a script of at most 16 MiB", found->path);
    } else {
        status = luaL_loadfilex(lua, found->path, "t");
        if (status == LUA_ERRSYNTAX && strstr(lua_tostring(lua, -1), "binary chunk") != NULL) {
            lua_pushfstring(lua, "%s is compiled; only Lua source is run", found->path);
        }
    }
    if (status != LUA_OK) {
        lua_error(lua);
    }
}

int library_load_report(lua_State *lua) {
    location found;
    if (!locate_report(luaL_checkstring(lua, 1), &found)) {
        return 0;
    }
    push_chunk(lua, &found);
    return 1;
}

int library_require(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    lua_settop(lua, 1);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(lua, 2, name) != LUA_TNIL) {
        return 1;
    }
    /* With every dot made a slash, no name leaves the folder. */
    location found;
    if (name[strspn(name, NAME_CHARACTERS ".")] != '\0' ||
        !locate(luaL_gsub(lua, name, ".", "/"), &found)) {
        return luaL_error(lua, "no module '%s' is built in or on WARPLOG_REPORT_PATH", name);
    }
    push_chunk(lua, &found);
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    if (lua_isnil(lua, -1)) {
        lua_pushboolean(lua, true);
    }
    lua_pushvalue(lua, -1);
    lua_setfield(lua, 2, name);
    return 1;
}

static void list_file(lua_State *lua, int set, const char *file) {
    size_t length = strspn(file, NAME_CHARACTERS);
    if (has_extension(file) && length + 4 == strlen(file)) {
        lua_pushlstring(lua, file, length);
        lua_pushboolean(lua, true);
        lua_rawset(lua, set);
    }
}

static int close_folder(lua_State *lua) {
    DIR **folder = lua_touserdata(lua, 1);
    if (*folder != NULL) {
        closedir(*folder);
        *folder = NULL;
    }
    return 0;
}

int library_list_reports(lua_State *lua) {
    lua_settop(lua, 0);
    lua_newtable(lua);
    for (const embedded_file *file = lua_files; file->name != NULL; file++) {
        list_file(lua, 1, file->name);
    }
    const char *rest = getenv("WARPLOG_REPORT_PATH");
    for (char path[PATH_MAX]; next_folder(&rest, path); lua_settop(lua, 1)) {
        DIR **folder = script_push_owner(lua, sizeof(DIR *), "warplog.folder", close_folder);
        lua_toclose(lua, -1);
        *folder = opendir(path);
        for (const struct dirent *entry = NULL; *folder && (entry = readdir(*folder)) != NULL;) {
            list_file(lua, 1, entry->d_name);
        }
    }
    return 1;
}
