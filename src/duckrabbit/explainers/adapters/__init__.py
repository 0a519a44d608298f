"""One line from another library's method to a plugin. Each library is imported by its own file."""
