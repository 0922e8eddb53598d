foreach name : ['number', 'object', 'proc', 'profile', 'shorten', 'sort', 'uncertainty']
  test(
    name,
    executable(name + '_test', name + '_test.c', dependencies: [core, cmocka], build_by_default: false),
  )
endforeach
