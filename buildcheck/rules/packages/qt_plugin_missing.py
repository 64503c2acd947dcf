"""Qt cannot load its platform plugin.

A Qt program needs one plugin, qwindows.dll, and aborts with "no Qt platform plugin could be initialized"
without it. Qt may look in the wrong place: `QT_PLUGIN_PATH`, `QT_QPA_PLATFORM_PLUGIN_PATH` or a `qt.conf` left by
another program leads it to another Qt's plugins, and PyQt5 garbles a folder name that is not ASCII. `QT_QPA_PLATFORM`
may name a platform that Windows does not have. Or the plugin is gone, or cannot load.

What to do: Run the program with `buildcheck trace`, which tells these apart. Setting `QT_QPA_PLATFORM_PLUGIN_PATH` to
the `platforms` folder of the Qt that the program uses fixes most of them.
"""
