// What the assembly and the C agree on. table.c holds the offsets to the C types.
#ifndef ARCPROF_RUNTIME_HOOK_LAYOUT_H
#define ARCPROF_RUNTIME_HOOK_LAYOUT_H

#define HASH_FACTOR 0x61c88647

#define NEAR_HOOKS 5
#define NEAR_HOOK_SIZE 128
#define NEAR_HOOK_TLS 5 // Where in each the offset of `hook_table` from the thread pointer goes.

#define THUNKS 128
#define THUNK_SIZE 16

#define TABLE_OPEN_MASK 0
#define TABLE_HEADS 56

#define KEY_ADDRESS 8
#define KEY_FROM 16
#define KEY_COUNT 24
#define KEY_LINK 32

#endif
