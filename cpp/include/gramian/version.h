// The version of these headers, for C and C++. Before 1.0, each minor version has its own ABI.
#pragma once

#define GRAMIAN_VERSION_MAJOR 0
#define GRAMIAN_VERSION_MINOR 2
#define GRAMIAN_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

/// The version of the library that is running, as "major.minor.patch".
const char* gramian_version(void);

#ifdef __cplusplus
}
#endif
