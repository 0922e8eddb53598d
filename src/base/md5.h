// MD5 (RFC 1321), which is how DWARF 5 identifies the text that was compiled.
#ifndef ARCPROF_BASE_MD5_H
#define ARCPROF_BASE_MD5_H

#include <stddef.h>
#include <stdint.h>

struct md5 {
	char hex[33];
};

struct md5 md5_of(const uint8_t *bytes, size_t size);

#endif
