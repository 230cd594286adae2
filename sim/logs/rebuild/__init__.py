"""From streams of steps to a run's attempts and its ledger."""
