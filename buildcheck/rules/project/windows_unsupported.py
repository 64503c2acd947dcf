"""The project does not support Windows.

Its build stops on purpose when it finds that it runs on Windows. No compiler or setting changes that.

What to do: Use the project under WSL, or use another package on Windows. In a list of requirements, the marker
`; sys_platform != "win32"` leaves it out there.
"""
