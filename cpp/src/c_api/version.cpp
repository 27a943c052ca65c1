#include "gramian/version.h"

const char* gramian_version(void) { return GRAMIAN_VERSION_TEXT; }
