# The library that runs inside the user's program.
