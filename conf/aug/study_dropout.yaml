# Racing: the reference study's milder dropout.
dropout: {probability: 0.5, level: 0.15}
