"""Self-play in other RL libraries. docs/guides/environments/self_play.md explains these."""
