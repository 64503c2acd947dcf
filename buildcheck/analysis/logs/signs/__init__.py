"""How each tool words each cause, and what the words mean. Sources: the tools themselves, and public build logs."""
