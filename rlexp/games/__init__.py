"""Games for two players: the commands play, duel and tournament."""
