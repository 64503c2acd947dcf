"""PE files, wheels, and the model of the Windows loader."""
