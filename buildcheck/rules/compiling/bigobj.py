"""An object file has more sections than the default format holds.

Template-heavy code, such as large pybind11 or Eigen files, passes the limit of 65,279 sections (C1128).

What to do: Compile with `/bigobj`, or with `-Wa,-mbig-obj` for MinGW. It has no cost at run time.
"""
