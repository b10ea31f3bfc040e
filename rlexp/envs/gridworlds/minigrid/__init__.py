"""MiniGrid: BlockedUnlockPickup compiled, and every other id on the package itself."""
