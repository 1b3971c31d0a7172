"""How many covers a type has, and which types there are, without enumerating."""
