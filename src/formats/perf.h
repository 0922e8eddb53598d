// Linux perf's recordings, and the maps in which a JIT compiler names its code for perf.
#ifndef ARCPROF_FORMATS_PERF_H
#define ARCPROF_FORMATS_PERF_H

#include "formats/format.h"

bool perf_probe(const struct mapped_file *file);
struct error *perf_read(struct reading *reading);

/** A map is known by its name, perf-PID.map, as nothing in it says which process it is of. */
bool perf_map_probe(const struct mapped_file *file);

/** Adds nothing to the profile: `perf_read` takes the map up from among the inputs. */
struct error *perf_map_read(struct reading *reading);

#endif
