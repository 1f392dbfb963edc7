"""What a seat believes of the steps that it has not seen: worlds sampled from its observations alone."""
