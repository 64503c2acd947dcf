"""An installed package lacks what it requires.

A package's metadata names the releases of other packages that it works with. `pip install --no-deps`, a later install
of something else, or mixing pip and conda can leave those unmet. An absent requirement fails when it is imported. A
release outside the range often works, unless native code was built against the one that is required.

What to do: Install the release that is required, or move the package that requires it to one that accepts what is
installed.
"""
