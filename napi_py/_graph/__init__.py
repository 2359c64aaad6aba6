"""Operations on all that a value leads to: sharing, freezing, copying and snapshots."""
