targets = static_library('targets', 'targets.c', dependencies: core, build_by_default: false)
executable('replay', 'replay.c', link_with: targets, dependencies: core, build_by_default: false)



if get_option('fuzzer')
  executable('fuzzer', 'fuzzer.c', link_with: targets, dependencies: core, link_args: '-fsanitize=fuzzer')
endif
