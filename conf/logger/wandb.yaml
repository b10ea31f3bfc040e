service: wandb
