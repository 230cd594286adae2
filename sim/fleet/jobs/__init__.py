"""What job records say of failures, exposure and the scheduler."""
