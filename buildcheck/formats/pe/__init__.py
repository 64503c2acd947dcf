"""PE files: .pyd, .dll and .exe."""
