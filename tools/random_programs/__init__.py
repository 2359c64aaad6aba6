"""Seeded random programs that must do the same whether they are interpreted or compiled.

Run ``python -m random_programs --seconds 60`` in ``tools``. A program is the text of `scene`, and
then functions from `generator`. `observer` runs it in one tier, and `comparison` compares.
"""
