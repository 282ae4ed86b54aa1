"""Files -> tables: formats, and what each column, time and identifier means."""
