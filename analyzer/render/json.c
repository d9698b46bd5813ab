#include "analyzer/render/json.h"

#include "analyzer/render/render.h"
#include "analyzer/result/units.h"

#include <string.h>

static void print(void *out, const char *text, size_t length) {
    fwrite_unlocked(text, 1, length, out);
}

static void put_text(yajl_gen json, const char *text) {
    yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

void json_put_value(yajl_gen json, value item) {
    if (item.kind == VALUE_NULL) {
        yajl_gen_null(json);
    } else if (item.kind == VALUE_BOOLEAN) {
        yajl_gen_bool(json, (int)item.integer);
    } else if (item.kind == VALUE_TEXT) {
        put_text(json, item.text);
    } else {
        figure_text number = units_raw(item);
        yajl_gen_number(json, number.text, strlen(number.text));
    }
}

static void put_remarks(yajl_gen json, const char *key, const remarks *said, remark_kind kind) {
    put_text(json, key);
    yajl_gen_array_open(json);
    const char *text = NULL;
    for (size_t i = 0; (text = remarks_get(said, kind, i)) != NULL; i++) {
        put_text(json, text);
    }
    yajl_gen_array_close(json);
}

bool render_json(const rendering *job) {
    const outline *shape = &job->rows->shape;
    yajl_gen json = yajl_gen_alloc(NULL);
    if (json == NULL) {
        return false;
    }
    yajl_gen_config(json, yajl_gen_print_callback, print, job->out);
    yajl_gen_map_open(json);
    put_text(json, "report");
    put_text(json, shape->name);
    put_text(json, "columns");
    yajl_gen_array_open(json);
    for (int i = 0; i < shape->count; i++) {
        put_text(json, shape->columns[i].name);
    }
    yajl_gen_array_close(json);
    put_text(json, "rows");
    yajl_gen_array_open(json);
    for (const value *row = NULL; (row = render_next(job)) != NULL;) {
        yajl_gen_map_open(json);
        for (int i = 0; i < shape->count; i++) {
            put_text(json, shape->columns[i].name);
            json_put_value(json, row[i]);
        }
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    put_remarks(json, "warnings", job->said, REMARK_WARNING);
    if (remarks_get(job->said, REMARK_NOTE, 0) != NULL) {
        put_remarks(json, "notes", job->said, REMARK_NOTE);
    }
    yajl_gen_map_close(json);
    yajl_gen_free(json);
    fputc('\n', job->out);
    return true;
}
