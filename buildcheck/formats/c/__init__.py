"""The C preprocessor, as MSVC would run it."""
