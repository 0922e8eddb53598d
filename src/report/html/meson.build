# Turns the page, with its styles and scripts inside, into C strings. Meson reads the files, and so
# runs again when one changes.
