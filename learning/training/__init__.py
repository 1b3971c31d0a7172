"""What every task shares: settings, the runner, the trainer and the run folder."""
