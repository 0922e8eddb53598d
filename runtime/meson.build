# The library that runs inside the user's program. It needs only the C library, so this folder can
# be built for another CPU by itself: see docs/record.md.

places = configuration_data()
up = ''
foreach _ : get_option('bindir').split('/')
  up += '../'
endforeach
places.set_quoted('RUNTIME_FROM_PROGRAM', up / get_option('libdir'))
configure_file(output: 'places.h', configuration: places)

cpu = host_machine.cpu_family()
if (
  cpu not in ['x86_64', 'aarch64']
  or host_machine.endian() != 'little'
  or not cc.has_header_symbol('dlfcn.h', '_dl_find_object', args: '-D_GNU_SOURCE')
)
  warning('`arcprof record` needs x86-64 or AArch64, and glibc 2.35; its runtime is left out')
  subdir_done()
endif

runtime_sources = files(
  'unwind/cfi_entry.c',
  'unwind/cfi_expression.c',
  'unwind/cfi_program.c',
  'unwind/cfi_rules.c',
  'collectors/counting.c',
  'core/cpu' / cpu + '.S',
  'unwind/modules.c',
  'unwind/modules_path.c',
  'unwind/modules_vdso.c',
  'collectors/near_hooks.c',
  'core/peek.c',
  'collectors/sampling.c',
  'collectors/stack_tree.c',
  'core/store.c',
  'core/system.c',
  'core/table.c',
  'core/thread.c',
  'collectors/thread_clock.c',
  'collectors/timers.c',
  'collectors/trace.c',
  'unwind/unwind.c',
  'collectors/waits.c',
)
# These differ between the two libraries.
wrapper_sources = files(
  'lifecycle.c',
  'interpose/signals.c',
  'interpose/wrap_masks.c',
  'interpose/wrap_process.c',
  'interpose/wrap_threads.c',
  'interpose/wrap_waits.c',
)

runtime_arguments = [
  '-U_FORTIFY_SOURCE',
  '-fvisibility=hidden',
  '-fasynchronous-unwind-tables',
  '-fno-plt',
  '-fno-stack-protector',
  '-fno-function-sections',
  '-fno-lto',
  '-fno-sanitize=all',
  # A hook runs while its caller's arguments are in the vector registers, so the runtime must not
  # use them, nor have its loops turned into calls to the C library, which would.
  '-mgeneral-regs-only',
  '-fno-builtin',
] + cc.get_supported_arguments('-fno-tree-loop-distribute-patterns')
if cpu == 'aarch64'
  runtime_arguments += '-mno-outline-atomics'
endif
# Optimised in any build: the hooks rely on inlining, and a new thread on a tail call.
runtime_options = ['optimization=2', 'b_sanitize=none', 'b_coverage=false', 'b_lto=false']

common = static_library(
  'common',
  runtime_sources,
  c_args: runtime_arguments,
  override_options: runtime_options,
  include_directories: '..',
  pic: true,
)

joined = {}
foreach kind, extra : {'shared': ['interpose/wrap.c', []], 'static': ['interpose/archive.c', '-DRUNTIME_IS_STATIC']}
  parts = static_library(
    kind,
    wrapper_sources + files(extra[0]),
    c_args: [runtime_arguments, extra[1]],
    objects: common.extract_all_objects(recursive: false),
    override_options: runtime_options,
    include_directories: '..',
  pic: true,
  )
  joined += {
    kind: custom_target(
      input: parts,
      output: kind + '.o',
      command: [files('join-objects'), '@OUTPUT@', '@INPUT@', find_program('objcopy'), cc.cmd_array()],
    ),
  }
endforeach

shared_library(
  'arcprof-rt',
  joined['shared'],
  link_args: [
    '-Wl,-z,initfirst,-z,now,-z,nodelete,-Bsymbolic',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-fno-sanitize=all',
    '-nostartfiles', # Their code would be outside the runtime's sections, and show in stacks.
  ],
  link_depends: 'exports.map',
  link_language: 'c',
  override_options: runtime_options,
  install: true,
)
static_library('arcprof-rt', joined['static'], link_language: 'c', install: true)
install_headers('arcprof.h')

# Meson builds in a folder of this one's name, and users look beside the program.
foreach library : ['libarcprof-rt.so', 'libarcprof-rt.a']
  run_command('ln', '-sf', 'runtime' / library, meson.project_build_root(), check: true)
endforeach
