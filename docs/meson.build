install_data(
  '../README.md',
  '../CHANGELOG.md',
  '../LICENSE',
  '../NOTICE',
  install_dir: get_option('datadir') / 'doc' / 'arcprof',
)
install_subdir('.', install_dir: get_option('datadir') / 'doc' / 'arcprof' / 'docs', strip_directory: true, exclude_files: 'meson.build')

# The program writes these from its own tables of options, so it must be able to run here.
if not meson.can_run_host_binaries()
  subdir_done()
endif

manuals = get_option('mandir') / 'man1'
generated = {
  'arcprof.1': [['--man'], manuals],
  'arcprof': [['--bash'], get_option('datadir') / 'bash-completion' / 'completions'],
  '_arcprof': [['--zsh'], get_option('datadir') / 'zsh' / 'site-functions'],
}
foreach command : [
  'annotate', 'diff', 'gprof', 'histogram', 'info', 'merge', 'opimport', 'order', 'record', 'report',
]
  generated += {'arcprof-@0@.1'.format(command): [['--man', command], manuals]}
endforeach

foreach name, recipe : generated
  custom_target(
    'docs-' + name,
    output: name,
    command: [arcprof, 'help', recipe[0]],
    capture: true,
    install: true,
    install_dir: recipe[1],
  )
endforeach
