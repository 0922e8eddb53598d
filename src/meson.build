subdir('report/html')

core_sources = []
foreach folder : ['base', 'profile', 'object', 'formats', 'resolve', 'analysis', 'report', 'record']
  found = run_command('sh', '-c', 'find "$0" -name "*.c" | sort', folder, check: true)
  core_sources += files(found.stdout().split())
endforeach
found = run_command('sh', '-c', 'find cli -name "*.c" | sort', check: true)
cli_sources = files(found.stdout().split())

includes = include_directories('.')
core = declare_dependency(
  link_whole: static_library(
    'core',
    core_sources,
    c_args: fuzzing,
    include_directories: [includes, include_directories('..')],
    dependencies: libraries,
  ),
  include_directories: [includes, include_directories('..')],
  dependencies: libraries,
)
