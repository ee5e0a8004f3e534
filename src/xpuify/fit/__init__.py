"""A model's `config.json` and a card in; the memory that serving takes, and what to change if it is too much, out."""
