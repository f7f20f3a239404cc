"""The study's file format: its tables, the encoding of its records, and the migration from the format before."""
