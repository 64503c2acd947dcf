"""A delay-loaded DLL or function is missing.

The module imports, but the first call into the absent DLL ends the process with 0xC06D007E, or 0xC06D007F for a missing
function. Delay loads search python.exe's folder, System32 and PATH, and reuse a DLL that is already loaded. Many
programs check first or find the DLL themselves, so this is never an error.

What to do: If the feature is needed, put the DLL's folder on PATH, or load it by its full path before the first call.
"""
