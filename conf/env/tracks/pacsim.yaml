# The reference study's split of the real circuits. Needs `python -m rlexp tracks fetch`.
train: pacsim_train
validation: generated_validation
test: pacsim_test
