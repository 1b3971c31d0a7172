"""What differs between tasks: their targets, loss and metrics."""
