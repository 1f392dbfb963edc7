"""What is written for people from a game's rules: its rulebook, its flow chart, and files to start from."""
