"""How Qt finds its platform plugin.

Sources: qtbase's qguiapplication.cpp, qlibraryinfo.cpp and qlogging.cpp; the wheels of PyQt and PySide, and
conda-forge's Qt, for where the plugins are.
"""

# In a process with no console, Qt otherwise sends its messages to the debugger.
LOG_TO_STDERR = {"QT_FORCE_STDERR_LOGGING": "1"}
GUI_DLL = r"qt([56])gui(_conda)?\.dll"
PLATFORM_VARIABLE = "QT_QPA_PLATFORM"
DEFAULT_PLATFORM = "windows"
PLATFORMS_FOLDER_VARIABLE = "QT_QPA_PLATFORM_PLUGIN_PATH"
PLUGINS_FOLDER_VARIABLE = "QT_PLUGIN_PATH"
# From the folder of Qt's own DLLs.
PLUGINS_FOLDERS = ("../plugins", "plugins", "../lib/qt6/plugins", ".")
# Up to 5.10 it was one message, with "find or load".
CANNOT_START = r'[Cc]ould not (?:find|load|find or load) the Qt platform plugin "([^"\n]{0,100})"(?:\s+in "([^"\n]*)")?'
