# Circuits from rlexp's own generator; the three sets share no seed.
train: generated
validation: generated_validation
test: builtin
