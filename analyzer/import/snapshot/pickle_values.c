#include "analyzer/import/snapshot/pickle.h"

#include "schema/tables.h"

#include <string.h>

enum {
    /* Far more than any record of a snapshot has. It keeps each look-up short. */
    MAX_KEYS = 64
};

pickle_list pickle_items(const pickle *data, pickle_value list) {
    const pickle_node *node = &data->nodes.items[list];
    return node->kind == PICKLE_LIST ? (pickle_list){node->items, node->count} : (pickle_list){0};
}

static const char *text_of(const pickle *data, pickle_value value) {
    const pickle_node *node = &data->nodes.items[value];
    return node->kind == PICKLE_TEXT ? dictionary_key(&data->texts, (size_t)node->integer, NULL)
                                     : "";
}

pickle_value pickle_get(const pickle *data, pickle_value record, const char *key) {
    const pickle_node *node = &data->nodes.items[record];
    size_t keys = node->kind == PICKLE_DICTIONARY ? node->count / 2 : 0;
    for (size_t i = 0; i < keys && i < MAX_KEYS; i++) {
        const char *known = text_of(data, node->items[2 * i]);
        if (known[0] == key[0] && strcmp(known, key) == 0) {
            return node->items[2 * i + 1];
        }
    }
    return PICKLE_NONE;
}

int64_t pickle_get_integer(const pickle *data, pickle_value record, const char *key) {
    const pickle_node *node = &data->nodes.items[pickle_get(data, record, key)];
    return node->kind == PICKLE_INTEGER ? node->integer : CELL_NULL;
}

const char *pickle_get_text(const pickle *data, pickle_value record, const char *key) {
    return text_of(data, pickle_get(data, record, key));
}

void pickle_free(pickle *data) {
    for (size_t i = 0; i < data->nodes.count; i++) {
        if (data->nodes.items[i].kind >= PICKLE_LIST) {
            free(data->nodes.items[i].items);
        }
    }
    array_free(&data->nodes);
    dictionary_free(&data->texts);
}
