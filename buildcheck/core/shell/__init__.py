"""The steps of a fix, and how each shell spells them."""
