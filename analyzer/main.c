#include "analyzer/commands/commands.h"

int main(void) {
    return STATUS_ERROR;
}
