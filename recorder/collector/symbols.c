#include "recorder/collector/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum {
    DEEPEST_SCOPE = 256
};

typedef struct symbol_file {
    Dwfl *session;
    Dwfl_Module *module; /* NULL where the file can't be read */
} symbol_file;

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* Without the prefix, a C function named `f` would pass for the type `float`. */
char *demangle(const char *symbol) {
    return strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
}

/* Debug files are looked for by build id only: the standard search also asks servers. */
static symbol_file open_file(const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    symbol_file file = {dwfl_begin(&callbacks), NULL};
    if (file.session != NULL) {
        file.module = dwfl_report_elf(file.session, path, path, -1, 0, true);
        dwfl_report_end(file.session, NULL, NULL);
    }
    return file;
}

static Dwfl_Module *find_module(symbolizer *self, const char *path, size_t length) {
    int64_t number = array_reserve(&self->files, self->files.count + 1)
                         ? dictionary_add(&self->paths, path, length, NULL)
                         : -1;
    if (number >= 0 && (size_t)number == self->files.count) {
        self->files.items[self->files.count++] =
            open_file(dictionary_key(&self->paths, (size_t)number, NULL));
    }
    return number < 0 ? NULL : self->files.items[number].module;
}

typedef struct {
    const char *source; /* NULL where it is unknown */
    int line;
} position;

static void write_line(FILE *out, position at, const char *symbol) {
    char *demangled = demangle(symbol);
    if (at.source != NULL) {
        fprintf(out, "%s:%d ", at.source, at.line);
    }
    fprintf(out, "%s\n", demangled ? demangled : symbol);
    free(demangled);
}

static position call_site(Dwarf_Die *unit, Dwarf_Die *inlined) {
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0;
    Dwarf_Word line = 0;
    Dwarf_Files *files = NULL;
    bool known = !dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) &&
                 !dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) &&
                 !dwarf_getsrcfiles(unit, &files, NULL);
    return (position){known ? dwarf_filesrc(files, file, NULL, NULL) : NULL, (int)line};
}

/* Each unit is asked, since Clang writes no index of their addresses. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias) {
    Dwarf_Die *unit = dwfl_module_nextcu(module, NULL, bias);
    while (unit != NULL && dwarf_haspc(unit, address - *bias) <= 0) {
        unit = dwfl_module_nextcu(module, unit, bias);
    }
    return unit;
}

/* Returns whether a scope inside `outer` holds the address. dwarf_getscopes doesn't look inside
 * namespaces, where Clang puts functions. */
static bool write_scopes(FILE *out, Dwarf_Die *unit, Dwarf_Die *outer, Dwarf_Addr address,
                         position *at, int depth) {
    Dwarf_Die scope;
    for (int end = depth == DEEPEST_SCOPE || dwarf_child(outer, &scope); !end;
         end = dwarf_siblingof(&scope, &scope)) {
        bool holds = dwarf_haspc(&scope, address) > 0;
        if (!holds && dwarf_tag(&scope) != DW_TAG_namespace) {
            continue;
        }
        holds |= write_scopes(out, unit, &scope, address, at, depth + 1);
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
            const char *name = dwarf_diename(&scope);
            write_line(out, *at, name ? name : "?");
            *at = call_site(unit, &scope);
        }
        if (holds) {
            return true;
        }
    }
    return false;
}

/* Writes the functions that were inlined at the address. Returns where the real one stands. */
static position write_inlined(FILE *out, Dwfl_Module *module, Dwarf_Addr address) {
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    position at = {dwarf_linesrc(line, NULL, NULL), 0};
    dwarf_lineno(line, &at.line);
    if (unit != NULL) {
        write_scopes(out, unit, unit, address - bias, &at, 0);
    }
    return at;
}

static void write_frame(symbolizer *self, FILE *out, const char *frame) {
    const char *plus = strrchr(frame, '+');
    Dwfl_Module *module = plus ? find_module(self, frame, (size_t)(plus - frame)) : NULL;
    Dwarf_Addr address = plus ? strtoull(plus + 1, NULL, 16) : 0;
    GElf_Off offset;
    GElf_Sym entry;
    const char *symbol =
        module ? dwfl_module_addrinfo(module, address, &offset, &entry, NULL, NULL, NULL) : NULL;
    position at = symbol ? write_inlined(out, module, address) : (position){0};
    if (at.source == NULL) {
        fprintf(out, "%s%s", basename(frame), symbol ? " " : "");
    }
    write_line(out, at, symbol ? symbol : "");
}

static const char *lines_of(symbolizer *self, const char *frame, size_t length) {
    int64_t number = array_reserve(&self->lines, self->lines.count + 1)
                         ? dictionary_add(&self->frames, frame, length, NULL)
                         : -1;
    if (number >= 0 && (size_t)number == self->lines.count) {
        char **text = &self->lines.items[self->lines.count++];
        *text = NULL;
        size_t size;
        FILE *out = open_memstream(text, &size);
        if (out != NULL) {
            write_frame(self, out, dictionary_key(&self->frames, (size_t)number, NULL));
            fclose(out);
        }
    }
    return number < 0 ? NULL : self->lines.items[number];
}

/* CUDA's runtime may be linked into the program, where only its functions' names tell it apart. */
static const char *skip_cuda(char *text) {
    static const char *const patterns[] = {"libcuda.so*",   "libcudart.so*",   "libcupti.so*",
                                           "* cudaMalloc*", "* cudaHostAlloc", "* nvtxMem*"};
    const char *first = text;
    for (char *line = text, *end; (end = strchr(line, '\n')) != NULL; line = end + 1) {
        *end = '\0';
        for (size_t index = 0; index < COUNT_OF(patterns); index++) {
            first = fnmatch(patterns[index], line, 0) == 0 ? end + 1 : first;
        }
        *end = '\n';
    }
    return first;
}

char *symbolize_stack(symbolizer *self, const char *stack) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    bool done = out != NULL;
    for (const char *end; done && (end = strchr(stack, '\n')) != NULL; stack = end + 1) {
        const char *lines = lines_of(self, stack, (size_t)(end - stack));
        done = lines != NULL && fputs(lines, out) >= 0;
    }
    done = out != NULL && fclose(out) == 0 && done;
    if (done && size > 0) {
        text[size - 1] = '\0';
    }
    char *kept = done ? strdup(skip_cuda(text)) : NULL;
    free(text);
    return kept;
}

void symbolizer_free(symbolizer *self) {
    for (size_t index = 0; index < self->files.count; index++) {
        dwfl_end(self->files.items[index].session);
    }
    for (size_t index = 0; index < self->lines.count; index++) {
        free(self->lines.items[index]);
    }
    array_free(&self->files);
    array_free(&self->lines);
    dictionary_free(&self->paths);
    dictionary_free(&self->frames);
}
