# The reference study's car, for comparison only: grip never limits its path.
model: reference
