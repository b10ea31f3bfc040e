# No augmentation: the plain arm of a sweep such as +aug=none,mirror.
