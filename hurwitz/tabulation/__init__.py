"""The gluing tables: generating, typesetting and reading them."""
