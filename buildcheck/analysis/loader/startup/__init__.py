"""What a package's start-up code does to the DLL search, worked out from its syntax tree. Nothing is run."""
