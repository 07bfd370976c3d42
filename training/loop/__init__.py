"""The training loop that both networks share."""
